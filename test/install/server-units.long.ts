import { afterAll, beforeAll, expect, test } from "vitest";
import { describeOnSystemd, Lan, ThrowawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";
import { ControlHost, SystemdUnit } from "./systemd-fleet.ts";

const PROGRAMS = ["apt-get", "curl", "npm", "redis-server"];

/** A server and one node, which the tests of a suite share. Each test leaves them running. */
function sharedFleet(layout: "server" | "parts") {
  let lan: Lan;
  let node: ThrowawayHost;
  let rollouts = 0;
  const fleet = {
    control: undefined as ControlHost,
    unit: (name: string) => new SystemdUnit(fleet.control.host, name),
    /** A change reaches the node, which takes the controller, a worker and Redis. */
    async expectToServe() {
      await fleet.control.ready();
      await fleet.control.connected("web-1");
      await fleet.control.rollOut("web-1", `file { '/etc/served': content => '${++rollouts}' }`);
      expect(await node.read("/etc/served")).toBe(`${rollouts}`);
    },
  };
  beforeAll(async () => {
    lan = await Lan.start();
    node = await ThrowawayHost.start({ name: "web-1", lan });
    fleet.control = await ControlHost.start(lan, layout);
    await node.sh(await fleet.control.installLine());
  });
  afterAll(() => Promise.all([fleet.control?.host.stop(), node?.stop(), lan?.stop()]));
  return fleet;
}

describeOnSystemd(
  "mosa-server.service",
  () => {
    const fleet = sharedFleet("server");

    test("serves as the user mosa, who can write only to the data directory", async () => {
      const server = fleet.unit("mosa-server");
      await fleet.expectToServe();
      expect(await server.user()).toBe("mosa");
      const inside = `nsenter --mount --target ${await server.pid()}`;
      expect(
        await fleet.control.host.sh(
          `${inside} find /etc /usr /var/lib /var/lib/mosa-server -maxdepth 0 -writable`,
        ),
      ).toBe("/var/lib/mosa-server\n");
    });

    test("lets that user recover an admin token, as the manual says", async () => {
      const { host, url } = fleet.control;
      const recover = "runuser -u mosa -- mosa token recover --data /var/lib/mosa-server --json";
      await fleet.control.mosa("login", url, "--token-file", JSON.parse(await host.sh(recover)).file);
    });

    test("comes back after a kill, with its data and one Redis", async () => {
      await fleet.unit("mosa-server").crash();
      await fleet.expectToServe();
      expect(await fleet.control.host.sh("grep -lx redis-server /proc/[0-9]*/comm | wc -l")).toBe("1\n");
    });

    test("stops cleanly, and comes back at a boot", async () => {
      await fleet.unit("mosa-server").expectCleanStop();
      await fleet.control.host.reboot();
      await fleet.expectToServe();
    });
  },
  PROGRAMS,
);

describeOnSystemd(
  "mosa-controller.service and mosa-worker@.service",
  () => {
    const fleet = sharedFleet("parts");
    const WORKERS = ["mosa-worker@1", "mosa-worker@2"];
    const PARTS = ["mosa-controller", ...WORKERS];
    const started = () =>
      Promise.all([
        fleet.control.ready(),
        ...WORKERS.map((name) => fleet.unit(name).logged("worker started")),
      ]);

    test("serve, and none as root", async () => {
      await fleet.expectToServe();
      expect(await fleet.unit("mosa-controller").user()).toBe("mosa");
      for (const name of WORKERS) expect(await fleet.unit(name).user()).not.toMatch(/^(root|mosa)$/);
    });

    test("come back after a kill", async () => {
      await Promise.all(PARTS.map((name) => fleet.unit(name).crash()));
      await fleet.expectToServe();
    });

    test("stop cleanly, and come back at a boot", async () => {
      await started();
      for (const name of PARTS) await fleet.unit(name).expectCleanStop();
      await fleet.control.host.reboot();
      await fleet.expectToServe();
    });

    test("wait at a boot for a slow Redis on the same machine", async () => {
      const { host } = fleet.control;
      await started();
      await host.sh(`
        mkdir /etc/systemd/system/redis-server.service.d
        printf '[Service]\\nExecStartPre=+sleep 3\\n' > /etc/systemd/system/redis-server.service.d/slow.conf
        systemctl daemon-reload`);
      await host.reboot();
      await started();
      for (const name of PARTS) expect(await fleet.unit(name).property("NRestarts")).toBe("0");
    });

    test("keep trying while Redis is away", async () => {
      const { host } = fleet.control;
      await host.sh(`systemctl stop redis-server; systemctl restart ${PARTS.join(" ")}`);
      // By default, systemd gives up on a unit that starts more than five times in quick succession.
      for (const name of PARTS)
        await until(
          `${name} has tried six times`,
          async () => Number(await fleet.unit(name).property("NRestarts")) > 5,
        );
      await host.sh("systemctl start redis-server");
      await fleet.expectToServe();
    });

    test("each worker can have a port of its own for metrics", async () => {
      const { host } = fleet.control;
      await host.write({
        "/etc/mosa/worker-1.env": "MOSA_METRICS_LISTEN=127.0.0.1:8471\n",
        "/etc/mosa/worker-2.env": "MOSA_METRICS_LISTEN=127.0.0.1:8472\n",
      });
      await host.sh(`systemctl restart ${WORKERS.join(" ")}`);
      await started();
      for (const port of [8471, 8472])
        expect(await host.sh(`curl --fail --silent 127.0.0.1:${port}/metrics`)).toContain("mosa_");
    });
  },
  PROGRAMS,
);
