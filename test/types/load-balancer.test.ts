import { expect, test } from "vitest";
import { MOSA, ROOT } from "../support/cli.ts";
import { downloadedRepository, offerRepository } from "../support/debian-packages.ts";
import { describeOnHosts, outputOf, privateLan, throwawayHost } from "../support/throwaway-host.ts";
import { until } from "../support/until.ts";

describeOnHosts(
  "the load balancer example",
  () => {
    test("spreads requests over the app servers that the fleet has", async () => {
      const lan = await privateLan();
      const repository = await downloadedRepository(["nginx", "nginx-common", "haproxy"]);
      const control = await throwawayHost({ name: "control", lan });
      control.spawn([
        "node",
        MOSA,
        "server",
        "--data",
        "/data",
        "--listen",
        `${control.address}:8470`,
        "--log-level",
        "error",
      ]);
      const url = `https://${control.address}:8470`;
      await until("the server is up", () =>
        control.sh(`curl --silent --fail --cacert /data/authority.crt ${url}/readyz && echo ready`),
      );
      const env = { MOSA_URL: url, MOSA_TOKEN: (await control.read("/data/admin.token")).trim() };

      const enrol = async (name) => {
        const host = await throwawayHost({ name, lan });
        await offerRepository(host, repository);
        await host.write({ "/join.token": await control.read("/data/join.token") });
        host.spawn([
          "sh",
          "-c",
          `exec node "$0" agent --server ${url} --join-token-file /join.token > /agent.log 2>&1`,
          MOSA,
        ]);
        await until(`${name} is connected`, () => host.sh("grep connected /agent.log"));
        return host;
      };
      const [balancer] = await Promise.all(["lb-1", "app-1", "app-2"].map(enrol));
      const rollout = ["rollout", "start", `${ROOT}docs/examples/load-balancer`, "--yes", "--batch", "100%"];
      outputOf(await control.mosa(rollout, { env }), "the rollout");

      const answers = new Set();
      await until("both app servers have answered", async () => {
        return answers.add(await control.sh(`curl --silent --fail ${balancer.address}`)).size === 2;
      });
      expect(answers).toEqual(new Set(["Hello from app-1\n", "Hello from app-2\n"]));
      const runs = outputOf(await control.mosa(["run", "lb-1", "app-1", "--json"], { env }), "a second run");
      expect(JSON.parse(runs).map(({ state }) => state)).toEqual(["unchanged", "unchanged"]);
    }, 240_000);
  },
  ["apt-get", "curl", "redis-server"],
);
