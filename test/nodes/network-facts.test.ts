import { expect, test } from "vitest";
import { MOSA } from "../support/cli.ts";
import { describeOnHosts, outputOf, privateLan, throwawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

describeOnHosts(
  "a resident agent",
  () => {
    test("reports its new address at the next run", async () => {
      const host = await throwawayHost({ lan: await privateLan() });
      await host.write({
        "/policy/site.ms": "node default { file { '/address': content => $facts.network.ip } }",
      });
      host.spawn([process.execPath, MOSA, "server", "--data", "/data"]).stderr!.resume();
      const env = { MOSA_TOKEN: await until("the server has started", () => host.read("/data/admin.token")) };
      await until("the join token is there", () => host.read("/data/join.token"));
      const agent = ["agent", "--server", "http://127.0.0.1:8470", "--name", "n", "--state", "/state"];
      host
        .spawn([process.execPath, MOSA, ...agent, "--join-token-file", "/data/join.token"])
        .stderr!.resume();
      const mosa = async (...args: string[]) => outputOf(await host.mosa(args, { env }), args.join(" "));
      await until(
        "the agent has connected",
        async () => JSON.parse(await mosa("node", "status", "n", "--json")).connected,
      );

      await mosa("rollout", "start", "/policy", "--yes");
      expect(await host.read("/address")).toBe(host.address);
      await host.sh("ip address flush dev eth0 && ip address add 10.77.0.99/24 dev eth0");
      await mosa("run", "n");
      expect(await host.read("/address")).toBe("10.77.0.99");
    });
  },
  ["ip", "redis-server"],
);
