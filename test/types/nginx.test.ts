import { expect, test } from "vitest";
import { MOSA, ROOT } from "../support/cli.ts";
import { downloadedRepository, offerRepository } from "../support/debian-packages.ts";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { sharedServer } from "./server.ts";
import { recordCalls, takeCalls } from "./tiny-packages.ts";

// Each test goes on from where the last left the host.
describeOnHosts(
  "the nginx example, from a bare host",
  () => {
    const server = sharedServer(async () => {
      await offerRepository(server.host, await downloadedRepository(["nginx", "nginx-common"]));
      await server.sh(
        `cp -r ${ROOT}docs/examples/nginx /policy; [ ! -e /usr/sbin/nginx ] || apt-get purge --yes 'nginx*'`,
      );
      await recordCalls(server, "service");
    });
    const fetchPage = () => server.sh("curl --silent --fail --include localhost");
    const editTemplate = (line) =>
      server.sh(`sed -i 's/^  server {/&\\n    ${line}/' /policy/templates/nginx.conf`);

    test("one apply installs nginx, and it serves the page", async () => {
      const run = await server.applyPolicy("/policy");
      expect(run.state, run.problems).toBe("changed");
      expect(await fetchPage()).toContain("configured by Mosa");
      expect(await takeCalls(server)).toEqual(["service nginx start"]);
    });

    test("a second changes nothing, and forks only to ask about the service", async () => {
      const trace =
        "strace --follow-forks --seccomp-bpf --string-limit=500 --output-separately --output=/run/trace --trace=execve,clone,clone3,fork,vfork";
      expect(JSON.parse(await server.sh(`${trace} node ${MOSA} apply /policy --json`)).state).toBe(
        "unchanged",
      );

      const own = await server.sh(`cat $(grep -l '^execve.*mosa.js' /run/trace.*)`);
      const forks = own
        .split("\n")
        .filter((call) => /^(v?fork|clone)/.test(call) && !call.includes("CLONE_THREAD"));
      const started = await Promise.all(
        forks.map((call) => server.sh(`grep -m 1 ^execve /run/trace.${/\d+$/.exec(call)[0]}`)),
      );
      expect(started).toEqual([expect.stringContaining('["/etc/init.d/nginx", "status"]')]);
    });

    test("a changed template reloads it once", async () => {
      await editTemplate("add_header X-Release two;");
      await server.convergePolicy("/policy");
      expect(await takeCalls(server)).toEqual(["service nginx reload"]);
      await until("the new header is served", async () => (await fetchPage()).includes("X-Release: two"));
    });

    test("a configuration that nginx rejects never replaces the good one", async () => {
      const state = () => server.sh("ls -Ai /etc/nginx; cat /etc/nginx/nginx.conf");
      const before = await state();
      await editTemplate("nonsense on;");
      expect((await server.applyPolicy("/policy")).problems).toContain('unknown directive "nonsense"');
      expect(await state()).toBe(before);

      await server.sh("sed -i /nonsense/d /policy/templates/nginx.conf");
      expect((await server.applyPolicy("/policy")).state).toBe("unchanged");
      expect(await takeCalls(server)).toEqual([]);
    });

    test("damage done by hand is shown by plan and mended by apply", async () => {
      await server.sh(
        "/etc/init.d/nginx stop; rm /var/www/example.com/index.html; chmod 666 /etc/nginx/nginx.conf",
      );
      const { stdout } = await server.host.mosa(["plan", "/policy"]);
      for (const shown of [
        "file['/var/www/example.com/index.html']",
        "0666",
        "service['nginx']",
        "stopped",
      ]) {
        expect(stdout).toContain(shown);
      }
      await server.convergePolicy("/policy");
      expect(await fetchPage()).toContain("configured by Mosa");
    });
  },
  ["apt-get", "curl", "strace"],
);
