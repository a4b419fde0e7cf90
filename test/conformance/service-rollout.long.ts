import { afterAll, beforeAll, expect, test } from "vitest";
import { ControlHost, SystemdUnit } from "../install/systemd-fleet.ts";
import { describeOnSystemd, Lan, ThrowawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

const NODES = ["web-1", "web-2"];

const APP = `require("http").createServer((_, response) => response.end("up")).listen(Number(process.argv[2]));`;

/** Only the script changes for a crash loop: a reload of systemd would clear the start limit by itself. */
const policy = ({
  program = "/bin/sh",
  script = `exec ${process.execPath} /opt/app.cjs 80`,
} = {}) => `node default {
  file { '/opt/app.sh': content => '${script}', notify => service['app'] }
  systemd_unit { 'app.service':
    content => "[Unit]\\nStartLimitIntervalSec=1h\\nStartLimitBurst=2\\n[Service]\\nExecStart=${program} /opt/app.sh\\nRestart=always\\nRestartSec=0\\n",
    notify => service['app'],
  }
  service { 'app': }
}`;

describeOnSystemd(
  "a rollout of a service that does not stay up",
  () => {
    let lan: Lan;
    let control: ControlHost;
    const hosts: ThrowawayHost[] = [];

    async function rollOut(manifest: string, ...flags: string[]) {
      await control.host.write({ "/policy/site.ms": manifest });
      return control.host.run(["mosa", "rollout", "start", "/policy", "--yes", ...flags]);
    }
    const pids = () => Promise.all(hosts.map((host) => new SystemdUnit(host, "app").pid()));
    const answers = () =>
      Promise.all(hosts.map(async (host) => (await host.run(["curl", "--silent", "127.0.0.1"])).stdout));
    const allAnswer = () =>
      until("the app answers on every node", async () =>
        (await answers()).every((answer) => answer === "up"),
      );

    beforeAll(async () => {
      lan = await Lan.start();
      control = await ControlHost.start(lan, "server");
      const line = await control.installLine();
      for (const name of NODES) hosts.push(await ThrowawayHost.start({ name, init: "systemd", lan }));
      await Promise.all(hosts.map((host) => host.write({ "/opt/app.cjs": APP }).then(() => host.sh(line))));
      expect((await rollOut(policy(), "--canary", "0", "--batch", "2")).code).toBe(0);
      await allAnswer();
    });
    afterAll(() => Promise.all([control?.host, ...hosts, lan].map((each) => each?.stop())));

    test.each([
      ["a mistyped unit", { program: "/bin/hs" }, "/bin/hs"],
      ["a crash loop", { script: "echo no such port; exit 1" }, "no such port"],
    ])(
      "halts at the canary after %s, and --auto-rollback brings the app back",
      async (_, mistake, logged) => {
        const before = await pids();
        const { code, stdout, stderr } = await rollOut(policy(mistake), "--auto-rollback");
        expect(code, stdout + stderr).toBe(1);
        expect(stdout + stderr).toContain("app.service is in a crash loop");
        expect(stdout).toMatch(new RegExp(`│ .*${logged}`));
        await allAnswer();
        const after = await pids();
        expect(after.filter((pid, at) => pid !== before[at])).toHaveLength(1);
      },
    );
  },
  ["apt-get", "curl", "npm", "redis-server"],
);
