import { expect, test } from "vitest";
import { downloadedRepository } from "../support/debian-packages.ts";
import { describeOnHosts } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { AWKWARD, literal, sharedServer } from "./server.ts";

describeOnHosts(
  "cron",
  () => {
    const server = sharedServer((bare) => bare.sh("rm -rf /etc/cron.d /etc/crontab"));

    test("a job is created, mended and removed", async () => {
      const job =
        "cron { 'backup': command => 'backup --all', schedule => '*/15 1-5,23 * jan Mon-fri', user => 'nobody' }";
      await server.converge(job);
      expect(await server.sh("tail -n 1 /etc/cron.d/backup")).toBe(
        "*/15 1-5,23 * jan Mon-fri nobody backup --all",
      );
      await server.sh("chmod 666 /etc/cron.d/backup");
      expect(await server.drift(job)).toEqual(["mode: 0666 → 0644"]);
      await server.converge(job);
      await server.converge("cron { 'backup': ensure => 'absent' }");
      expect(await server.exists("/etc/cron.d/backup")).toBe(false);
    });

    test("the real cron runs each command whole, whatever it or its name holds", async () => {
      const jobs = {
        date: ["date -d @0 -u +%F", "1970-01-01"],
        "with.dot and space": ["printf '%s' \"$GREETING\"", "it's 100% $HOME"],
        "../backslashes": [String.raw`printf '%s' 'a\\b \% \n'`, String.raw`a\\b \% \n`],
        [`${AWKWARD}\n* * * * * root touch /pwned`]: ["{ echo one\necho two; }", "one\ntwo"],
      };
      const declarations = Object.entries(jobs).map(
        ([name, [command]], index) => `cron { ${literal(name)}:
          schedule => '@reboot',
          command => ${literal(`${command} > /tmp/job && mv /tmp/job /tmp/job.done`.replaceAll("/tmp/job", `/run/${index}`))},
          env => { 'GREETING' => ${literal("it's 100% $HOME")} },
        }`,
      );
      await server.converge(declarations.join("\n"));
      await server.sh(`for file in ${await downloadedRepository(["cron"])}/*.deb; do dpkg-deb --extract $file /opt/cron; done
        mkdir -p /var/spool/cron/crontabs; /opt/cron/usr/sbin/cron`);

      for (const [index, [, output]] of Object.values(jobs).entries()) {
        expect(await until(`job ${index} has run`, () => server.sh(`cat /run/${index}.done`))).toBe(output);
      }
      expect(await server.sh("cat /etc/cron.d/* | grep -c '^[@*]'")).toBe("4");
      expect(await server.exists("/pwned")).toBe(false);
    });
  },
  ["apt-get"],
);
