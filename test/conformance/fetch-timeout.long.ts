import { expect, test } from "vitest";
import { sha256 } from "../../shared/protocol/hash.ts";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { sharedServer } from "../types/server.ts";

const SILENT_SERVER = `http.createServer(({ url }, reply) => url === "/" && reply.end("up")).listen(80)`;

describeOnHosts(
  "a server that never answers",
  () => {
    const server = sharedServer(async () => {
      server.host.spawn(["node", "-e", SILENT_SERVER]);
      await until("the web server answers", () => server.sh("curl --silent --fail localhost"));
    });
    const source = `url => 'http://localhost/app', sha256 => '${sha256("")}'`;

    test.each([
      ["download", source],
      ["archive", source],
    ])("holds up %s until its timeout, and nothing is left", async (type, from) => {
      const run = await server.apply(`${type} { '/opt/app': ${from}, timeout => '1s' }`);
      expect(run.problems).toContain("timed out");
      expect(await server.sh("find /opt/app /var/tmp/mosa-* 2> /dev/null || true")).toBe("");
    });

    test("holds up a clone until its timeout, and the next run completes it", async () => {
      const run = await server.apply(
        "git { '/opt/app': repository => 'http://localhost/app', timeout => '1s' }",
      );
      expect(run.problems).toContain("timed out");
      await server.sh(`git init -q /srv/app; cd /srv/app; echo one > file; git add file
        git -c user.name=Test -c user.email=test@example.com commit -qm one`);
      await server.converge("git { '/opt/app': repository => '/srv/app' }");
      expect(await server.sh("cat /opt/app/file")).toBe("one");
    });
  },
  ["curl", "git"],
);
