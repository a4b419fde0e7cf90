import { expect, test } from "vitest";
import { scratch } from "../support/files.ts";
import { startFleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";

const ROUNDS = 5;
const RUNS_PER_ROUND = 100;

test("Redis's memory stays flat over thousands of runs and hundreds of revisions", async () => {
  const directory = scratch();
  const nodes = ["a", "b", "c", "d"];
  const fleet = await startFleet({ agents: nodes, controllerArgs: ["--collect-every", "50ms"] });
  const { redis } = fleet.store;
  // The audit log has a limit of its own, 100,000 entries, which this soak is too short to reach.
  const bytesStored = async () => {
    const keys = (await redis.keys("mosa:*")).filter((key) => key !== "mosa:audit");
    const sizes = await Promise.all(keys.map((key) => redis.call("MEMORY", "USAGE", key, "SAMPLES", 0)));
    return sizes.reduce<number>((sum, size) => sum + Number(size), 0);
  };

  const sizes = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (let count = 0; count < RUNS_PER_ROUND; count++) {
      await fleet.assign(`node default {
        file { "${directory}/\${node.name}": content => join([for $n in range(0, 500): sha256("$n ${round} ${count}")], "\\n") }
        exec { 'echo ${round} ${count}': }
      }`);
      await Promise.all(nodes.map((node) => fleet.run(node)));
    }
    await until(
      "only the revisions of kept runs are left",
      async () => (await redis.hlen("mosa:revisions")) === 20,
    );
    sizes.push(await bytesStored());
  }
  console.log(`bytes after each ${RUNS_PER_ROUND * nodes.length} runs: ${sizes.join(", ")}`);
  expect(Math.max(...sizes)).toBeLessThan(sizes[0]! * 1.1);
});
