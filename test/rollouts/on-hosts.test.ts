import { expect, test } from "vitest";
import { MOSA } from "../support/cli.ts";
import { downloadedRepository } from "../support/debian-packages.ts";
import { describeOnHosts, outputOf, throwawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

const URL = "http://127.0.0.1:8470";
const PORTS = { "web-1": 8001, "web-2": 8002, "web-3": 8003 };

/** A server and its agents on one throwaway host, whose network is its own. */
async function startSite() {
  const host = await throwawayHost();
  host.spawn(["sh", "-c", 'exec node "$0" server --data /data > /server.log 2>&1', MOSA]);
  await until("the server is up", () => host.sh(`curl --silent --fail ${URL}/readyz && echo ready`));
  const env = { MOSA_URL: URL, MOSA_TOKEN: (await host.read("/data/admin.token"))!.trim() };
  return {
    host,
    mosa: (...args: string[]) => host.mosa(args, { env }),
    startAgent: async (name: string) => {
      const agent = `agent --server ${URL} --name ${name} --state /state/${name} --join-token-file /data/join.token`;
      await host.sh(`rm -f /${name}.log`);
      host.spawn(["sh", "-c", `echo $$ > /${name}.pid; exec node "$0" ${agent} > /${name}.log 2>&1`, MOSA]);
      await until(`${name} is connected`, () => host.sh(`grep '"connected"' /${name}.log`));
    },
  };
}

/** With no retries and no checks of its own, so that only draining can hide a restart. */
const HAPROXY = `
global
  stats socket ipv4@127.0.0.1:9999 level admin
defaults
  mode http
  retries 0
  option http-server-close
  timeout connect 30s
  timeout client 30s
  timeout server 30s
listen web
  bind 127.0.0.1:80
  balance roundrobin
${Object.entries(PORTS)
  .map(([name, port]) => `  server ${name} 127.0.0.1:${port}\n`)
  .join("")}`;

const SCRIPTS = {
  "app.cjs": `
    const [name, port] = process.argv.slice(2);
    const version = require("fs").readFileSync("/srv/" + name, "utf8");
    require("http").createServer((_, response) => response.end(name + " " + version)).listen(port);`,
  restart: `
    kill $(cat /run/$1.pid); sleep 0.3
    setsid node /opt/app.cjs $1 $2 > /dev/null 2>&1 & echo $! > /run/$1.pid
    until curl -sf 127.0.0.1:$2; do sleep 0.1; done`,
  ask: `exec 3<>/dev/tcp/127.0.0.1/9999; echo "$*" >&3; cat <&3`,
  drain: `
    bash /opt/ask set server web/$MOSA_NODE state drain
    until bash /opt/ask show stat | grep -q "^web,$MOSA_NODE,0,[0-9]*,0,"; do sleep 0.05; done`,
  "load.mjs": `
    import { setTimeout as sleep } from "node:timers/promises";
    const answers = {};
    for (let count = 0; count < 20000; count++) {
      const answer = await fetch("http://127.0.0.1/").then((r) => (r.ok ? r.text() : "failed"), () => "failed");
      answers[answer] = (answers[answer] ?? 0) + 1;
      if (count % 3 === 2) console.log(JSON.stringify(answers));
      await sleep(20);
    }`,
};

function webPolicy(version: string) {
  const nodes = Object.entries(PORTS).map(
    ([name, port]) => `node '${name}' {
      file { '/srv/${name}': content => '${version}', notify => exec['restart'] }
      exec { 'restart': command => 'bash /opt/restart ${name} ${port}', refresh_only => true }
    }`,
  );
  return { "/policy/site.ms": nodes.join("\n") };
}

describeOnHosts(
  "a rollout on a real host",
  () => {
    test("updates three web nodes behind haproxy under steady requests, and none fails", async () => {
      const [{ host, mosa, startAgent }, repository] = await Promise.all([
        startSite(),
        downloadedRepository(["haproxy"]),
      ]);
      await host.sh(
        `for deb in ${repository}/*.deb; do dpkg-deb --fsys-tarfile $deb | tar -x --keep-directory-symlink -C /; done`,
      );
      await host.write({ ...SCRIPTS, "haproxy.cfg": HAPROXY }, "/opt");
      await host.sh("haproxy -D -f /opt/haproxy.cfg > /dev/null 2>&1");
      await Promise.all(["lb", ...Object.keys(PORTS)].map(startAgent));
      const rollOut = async (version: string, ...flags: string[]) => {
        await host.write(webPolicy(version));
        outputOf(
          await mosa("rollout", "start", "/policy", "--yes", "--select", "name=web-*", ...flags),
          version,
        );
      };
      await rollOut("v1", "--canary", "0", "--batch", "3");

      host.spawn(["sh", "-c", "exec node /opt/load.mjs > /answers"]);
      const answersOnceAllSay = (version: string) =>
        until(`every node has answered with ${version}`, async () => {
          const answers = JSON.parse(await host.sh("tail -n 1 /answers"));
          return Object.keys(PORTS).every((name) => answers[`${name} ${version}`]) && answers;
        });
      await answersOnceAllSay("v1");
      const hooks = [
        "--before",
        "bash /opt/drain",
        "--after",
        "bash /opt/ask set server web/$MOSA_NODE state ready",
      ];
      await rollOut(
        "v2",
        ...hooks,
        "--hooks-on",
        "name=lb",
        "--health",
        "curl -sf 127.0.0.1:800${MOSA_NODE#web-}",
      );
      expect((await answersOnceAllSay("v2")).failed).toBeUndefined();

      await rollOut("v3");
      expect((await answersOnceAllSay("v3")).failed, "without the hooks, requests do fail").toBeGreaterThan(
        0,
      );
    }, 240_000);

    test("waits for a reboot before it checks the node's health", async () => {
      const { host, mosa, startAgent } = await startSite();
      await startAgent("db");
      await host.write({
        "/policy/site.ms":
          "node default { exec { 'reboot': command => 'touch /going-down', creates => '/going-down', reboot => true } }",
      });
      const rollout = mosa(
        "rollout",
        "start",
        "/policy",
        "--yes",
        "--health",
        "cat /proc/sys/kernel/random/boot_id > /checked",
      );
      await until("it asks to reboot", async () => (await host.read("/going-down")) !== undefined);
      await host.sh("kill -KILL $(cat /db.pid)");
      const { state, nodes } = JSON.parse((await mosa("rollout", "status", "--json")).stdout);
      expect([state, nodes[0].state, nodes[0].phase]).toEqual(["running", "applying", "converge"]);

      const bootId = "00000000-0000-4000-8000-000000000002";
      await host.sh(`echo ${bootId} > /boot-id; mount --bind /boot-id /proc/sys/kernel/random/boot_id`);
      await startAgent("db");
      expect(outputOf(await rollout, "the rollout")).toContain("is done: 1 changed");
      expect(await host.read("/checked")).toBe(`${bootId}\n`);
    }, 240_000);
  },
  ["apt-get", "curl", "redis-server"],
);
