import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { describeOnSystemd, Lan, throwawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { ControlHost, SystemdUnit } from "./systemd-fleet.ts";

const AGENT = "/usr/local/lib/mosa/mosa-agent.mjs";

/** A step that notes its start and its end, and waits in between until /go exists. */
const HELD_STEP = `exec { 'held':
  command => 'echo start >> /ledger; until [ -e /go ]; do sleep 0.05; done; echo end >> /ledger',
  creates => '/go',
}`;

describeOnSystemd(
  "mosa-agent.service, from the install line",
  () => {
    let lan: Lan;
    let control: ControlHost;
    let line: string;

    beforeAll(async () => {
      lan = await Lan.start();
      control = await ControlHost.start(lan, "server");
      line = await control.installLine();
    });
    afterAll(() => Promise.all([control?.host.stop(), lan?.stop()]));

    async function installedNode(name: string, flags = "") {
      const host = await throwawayHost({ name, init: "systemd", lan });
      await host.write({ "/etc/mosa/agent.env": "MOSA_DRAIN=300ms\n" });
      const output = await host.sh(`${line} ${flags}`);
      const expectToServe = async () => {
        await control.connected(name);
        const content = crypto.randomUUID();
        await control.rollOut(name, `file { '/etc/served': content => '${content}' }`);
        expect(await host.read("/etc/served")).toBe(content);
      };
      return { host, output, agent: new SystemdUnit(host, "mosa-agent"), expectToServe };
    }

    /** Starts a rollout of the held step, and waits until the step runs. */
    async function holdStep(name: string, host) {
      const outcome = control.rollOut(name, HELD_STEP).then(
        () => "succeeded",
        (error) => error.message,
      );
      await until("the step runs", () => host.read("/ledger"));
      return { outcome };
    }

    test("is enabled and started, serves, survives a reload, and stops cleanly", async () => {
      const { host, output, agent, expectToServe } = await installedNode("web-1");
      expect(output).toContain("The agent is connected. Its log: journalctl -u mosa-agent");
      expect(await agent.property("UnitFileState")).toBe("enabled");
      const pid = await agent.pid();
      await host.sh("systemctl reload mosa-agent");
      await expectToServe();
      expect(await agent.pid()).toBe(pid);
      await agent.expectCleanStop();
    });

    test("with --no-start, runs from the next boot on", async () => {
      const { host, agent, expectToServe } = await installedNode("web-2", "--no-start");
      expect(await agent.pid()).toBe(0);
      await host.reboot();
      await expectToServe();
    });

    test("is upgraded in place when the line runs again, and keeps its credential and settings", async () => {
      const { host, agent, expectToServe } = await installedNode("web-3");
      const kept = () => host.sh("cat /var/lib/mosa/credential /etc/mosa/agent.env");
      const [pid, before] = [await agent.pid(), await kept()];
      await host.sh(`
        echo old > ${AGENT}
        sed -i s/^Description=.*/Description=old/ /etc/systemd/system/mosa-agent.service
        systemctl daemon-reload`);
      await host.sh(line);
      await host.sh(`cmp ${AGENT} ${ROOT}dist/agent/mosa-agent.mjs; test ! -e /proc/${pid}`);
      expect([await agent.property("Description"), await kept()]).toEqual(["Mosa agent", before]);
      await expectToServe();
    });

    test("can be upgraded when it logs only warnings", async () => {
      const { host, expectToServe } = await installedNode("web-4");
      await host.sh("echo MOSA_LOG_LEVEL=warn >> /etc/mosa/agent.env");
      await host.sh(line);
      await expectToServe();
    });

    test("takes the place of the init script on a machine that has moved to systemd", async () => {
      const host = await throwawayHost({ name: "moved", init: "systemd", lan });
      await host.sh(`unshare --mount sh -ec 'mount -t tmpfs tmpfs /run/systemd; eval "$LINE"'`, {
        env: { LINE: line },
      });
      await host.reboot();
      const agents = () => host.sh(`grep -l 'mosa-agent[.]mjs' /proc/[0-9]*/cmdline | cut -d / -f 3 || true`);
      await until("the init script has started an agent", agents);
      await host.sh(line);
      expect(await agents()).toBe(`${await new SystemdUnit(host, "mosa-agent").pid()}\n`);
    });

    test.each([
      ["restart", (host) => host.sh("systemctl restart mosa-agent")],
      ["kill", (_, agent) => agent.crash()],
    ])("comes back after a %s, and reports the step that outlived it", async (name, interrupt) => {
      const { host, agent } = await installedNode(name);
      const { outcome } = await holdStep(name, host);
      await interrupt(host, agent);
      await agent.logged("connected");
      await host.sh("touch /go");
      expect(await outcome).toBe("succeeded");
      expect(await host.read("/ledger")).toBe("start\nend\n");
    });

    test("comes back after a reboot, and does not repeat the step that it ended", async () => {
      const { host } = await installedNode("rebooted");
      const { outcome } = await holdStep("rebooted", host);
      await host.reboot();
      expect(await outcome).toContain("Step 'held' failed: exit status 143");
      expect(await host.read("/ledger")).toBe("start\n");
    });

    test("may be restarted by its own step", async () => {
      const { host, agent } = await installedNode("web-5");
      const pid = await agent.pid();
      await control.rollOut(
        "web-5",
        `file { '/etc/trigger': notify => service['mosa-agent'] }
        service { 'mosa-agent': }
        file { '/etc/afterwards': depends => service['mosa-agent'] }`,
      );
      expect([0, pid]).not.toContain(await agent.pid());
      expect(await host.read("/etc/afterwards")).toBe("");
    });

    test("finishes a rollout whose step reboots the node", async () => {
      const { host } = await installedNode("web-6");
      await control.rollOut(
        "web-6",
        `file { '/etc/trigger': notify => exec['reboot'] }
        exec { 'reboot': command => 'touch /run/first-boot; systemctl reboot', reboot => true, refresh_only => true }
        file { '/etc/afterwards': depends => exec['reboot'] }`,
      );
      expect([await host.read("/run/first-boot"), await host.read("/etc/afterwards")]).toEqual([
        undefined,
        "",
      ]);
    });
  },
  ["apt-get", "curl", "npm", "redis-server"],
);
