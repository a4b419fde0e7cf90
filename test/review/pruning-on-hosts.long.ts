import { afterAll, beforeAll, expect, test } from "vitest";
import { publicKey, startSshd } from "../conformance/daemons.ts";
import { MOSA } from "../support/cli.ts";
import { downloadedRepository, offerRepository } from "../support/debian-packages.ts";
import { describeOnSystemd, outputOf } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { literal, Server } from "../types/server.ts";

const URL = "http://127.0.0.1:8470";
const UNIT = "[Service]\nExecStart=sleep infinity\n[Install]\nWantedBy=multi-user.target\n";

const BASE = `
  package { 'nginx': }
  service { 'nginx': reload => true, min_uptime => '0s' }
  user { 'ada': ssh_keys => [${publicKey("laptop")}] }`;

const ADDED = `
  package { 'hello': }
  file { '/etc/nginx/conf.d/shop.conf':
    content => "server { listen 127.0.0.1:8002; return 200 shop; }\\n",
    depends => package['nginx'],
    notify => service['nginx'],
  }
  systemd_unit { 'cart.service': content => ${literal(UNIT)} }
  service { 'cart': enable => true, min_uptime => '0s' }
  group { 'ops': }
  user { 'bo': groups => ['ops'], password => '$6$salt$hidden', ssh_keys => [${publicKey("phone")}] }
  user { 'games': groups => ['adm'], shell => '/bin/sh' }`;

const namesOf = (steps: { name: string }[]) => steps.map(({ name }) => name).sort();

describeOnSystemd(
  "a fleet's node with accounts, services and packages",
  () => {
    const server = new Server();
    const env = { MOSA_URL: URL, MOSA_TOKEN: "" };
    const mosa = async (...args: string[]) => outputOf(await server.host.mosa(args, { env }), args.join(" "));
    const json = async (...args: string[]) => JSON.parse(await mosa(...args, "--json"));
    const declare = (declarations: string) =>
      server.host.write({ "/policy/site.ms": `node default {\n${declarations}\n}\n` });

    async function rollOut(declarations: string, ...flags: string[]) {
      await declare(declarations);
      return json("rollout", "start", "/policy", "--yes", ...flags);
    }

    const shop = () => server.sh("curl --silent 127.0.0.1:8002 || echo refused");
    const inspect = () =>
      server.sh(`sort /etc/passwd /etc/group; dpkg --list | awk '/^ii/ { print $2 }'; ssh-as ada; ssh-as bo phone
        find /etc -name '*cart*' -o -name shop.conf | sort; systemctl is-active cart nginx || true`);

    beforeAll(async () => {
      await server.start({ init: "systemd" });
      const { host } = server;
      await offerRepository(host, await downloadedRepository(["nginx", "nginx-common", "hello"]));
      await startSshd(server);
      await server.sh("rm -f /run/nologin; [ ! -e /usr/sbin/nginx ] || apt-get purge --yes 'nginx*'");
      await host.write({ "/policy/mosa.yaml": "name: site\nprune: true\n" });
      host.spawn(["sh", "-c", 'exec node "$0" server --data /data > /server.log 2>&1', MOSA]);
      await until("the server is up", () => host.sh(`curl --silent --fail ${URL}/readyz && echo ready`));
      env.MOSA_TOKEN = await server.sh("cat /data/admin.token");
      const agent = `agent --server ${URL} --name web --state /state --join-token-file /data/join.token`;
      host.spawn(["sh", "-c", `exec node "$0" ${agent} > /agent.log 2>&1`, MOSA]);
      await until("the agent is connected", () => host.sh(`grep '"connected"' /agent.log`));
    });
    afterAll(() => server.host?.stop());

    test("previews their removal as the run makes it, and each rollback leaves it as it was", async () => {
      const atStart = await inspect();
      const first = await rollOut(BASE);
      const withBase = await inspect();
      await declare("");
      expect(await mosa("preview", "/policy")).toMatch(
        /left as it is:\n +service\['nginx'\][^]*stops all the same if its package is among those removed: web/,
      );
      const second = await rollOut(BASE + ADDED);
      await until("nginx serves the shop", async () => (await shop()) === "shop");
      const withAll = await inspect();
      expect(await server.sh("ssh-as bo phone; systemctl is-active cart")).toBe("in\nactive");

      await declare(BASE);
      const text = await mosa("preview", "/policy", "--diff");
      expect(text).toMatch(/keys:\n +- ssh-ed25519 .* phone\n +- remove user bo/);
      expect(text).toContain("shell: /bin/sh → /usr/sbin/nologin");
      expect(text).toContain("-ExecStart=sleep infinity");
      expect(text).not.toMatch(/hidden|No longer managed|not observed/);
      const { sections } = await json("preview", "/policy");
      const third = await rollOut(BASE, "--allow-mass-removal");
      const run = await json("runs", "show", third.nodes[0].run);
      expect(namesOf(sections[0].steps.filter(({ orderOnly }) => !orderOnly))).toEqual(
        namesOf(run.steps.filter(({ state }) => state === "changed")),
      );
      await until("nginx has let the shop's port go", async () => (await shop()) === "refused");
      expect(await inspect()).toBe(withBase);

      for (const [{ id }, earlier] of [
        [third, withAll],
        [second, withBase],
        [first, atStart],
      ]) {
        expect(await json("rollout", "rollback", id)).toMatchObject({ state: "rolled_back", notUndone: [] });
        expect(await inspect()).toBe(earlier);
      }
    });
  },
  ["curl", "redis-server", "ssh", "ssh-keygen"],
);
