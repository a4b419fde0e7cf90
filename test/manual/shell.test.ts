import { afterAll, beforeAll, expect, test } from "vitest";
import { describeOnHosts, ThrowawayHost, throwawayHost } from "../support/throwaway-host.ts";
import { ON_A_BARE_HOST, ON_A_FLEET } from "./pages.ts";
import { Reader } from "./reader.ts";

const DATA = "/var/lib/mosa-server";

/** What the rollouts' examples talk to: a healthy application, and a stand-in for HAProxy's admin socket. */
const NEIGHBOURS = `
  for (const port of [80, 8080]) http.createServer((_, response) => response.end()).listen(port);
  net.createServer((socket) => socket.pipe(fs.createWriteStream("/run/haproxy/heard", { flags: "a" })))
    .listen("/run/haproxy/admin.sock");`;

/** The agents share one host, so each has a directory of its own. */
const site = (motd: string, database = "") => `node default {
  file { "/srv/\${node.name}": ensure => 'directory' }

  file { "/srv/\${node.name}/motd": content => "${motd}\\n" }
}

node 'db-*' { ${database}}
`;

/** What the host has to be like before a block, by how the block begins. */
function setups(reader: Reader): Record<string, () => Promise<unknown>> {
  const edit = (text: string) => reader.host.write({ "/root/manual/policy/site.ms": text });
  return {
    "mosa preview ./policy --diff\n": () => edit(site("Welcome", "exec { $command: } ")),
    "mosa runs replay": () => edit(site("Welcome")),
    "mosa rollout start ./policy --select 'name=web-*' --hooks-on": () => edit(site("Welcome back")),
    "mosa schedule create": () =>
      reader.prepare(`echo drift > /srv/web-2/motd
        mosa run web-2 --dry-run
        mosa node lock web-1 --reason repair`),
  };
}

describeOnHosts(
  "the manual's shell examples",
  () => {
    let reader: Reader;

    beforeAll(async () => {
      reader = await Reader.at(await ThrowawayHost.start());
      await reader.host.write({ "/root/manual/policy/site.ms": site("Hello"), "/run/haproxy/heard": "" });
      reader.host.spawn([process.execPath, "--eval", NEIGHBOURS]);
      const token = await reader.prepare(`mosa server --data ${DATA}\ncat ${DATA}/admin.token`);
      reader.env = { MOSA_URL: "http://127.0.0.1:8470", MOSA_TOKEN: token.trim() };
      const enrolment = `--server $MOSA_URL --join-token-file ${DATA}/join.token`;
      await Promise.all(
        ["web-1", "web-2", "db-1", "lb-1"].map((name) =>
          reader.prepare(`mosa agent ${enrolment} --name ${name} --state /var/lib/${name}`),
        ),
      );
      await reader.prepare("mosa rollout start policy --yes --canary 0 --batch 100%");
    });
    afterAll(() => reader.host.stop());

    test.each(ON_A_FLEET)("%s", (page) => reader.follow(page, setups(reader)));

    test("the rollout's hooks drained and restored one web node at a time", async () => {
      const hooksOf = (node: string) =>
        `set server app/${node} state drain\nset server app/${node} state ready\n`;
      expect(await reader.host.read("/run/haproxy/heard")).toBe(hooksOf("web-1") + hooksOf("web-2"));
    });

    test(ON_A_BARE_HOST, async () => {
      const newcomer = await Reader.at(await throwawayHost({ name: "web-1" }));
      await newcomer.follow(ON_A_BARE_HOST);
    });
  },
  ["curl", "jq", "openssl", "redis-server", "socat"],
);
