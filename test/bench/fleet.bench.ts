import { onTestFinished, test } from "vitest";
import { RETENTION_CANDIDATES } from "../../shared/store/retention.ts";
import { until } from "../support/until.ts";
import { emptyJobsPerSecond } from "./fleet/baseline.ts";
import {
  convergedRuns,
  latenciesDuring,
  preview,
  push,
  restartUnderAgents,
  rollOut,
} from "./fleet/operations.ts";
import { type Rig, startRig } from "./fleet/rig.ts";
import { nodeName } from "./fleet/workload.ts";

const sizes = (process.env.BENCH_NODES ?? "1000,10000").split(",").map(Number);
const shape = { personalEvery: Number(process.env.BENCH_PERSONAL_EVERY ?? 10) };
const runsPerNode = Number(process.env.BENCH_RUNS ?? 10);
const PREVIEW_ROUNDS = 5;

function report(line: string) {
  process.stdout.write(`${line}\n`);
}

async function measure(rig: Rig, nodes: number, work: () => Promise<unknown>) {
  const cpuBefore = await rig.cpuSeconds();
  const startedAt = performance.now();
  await work();
  const seconds = (performance.now() - startedAt) / 1000;
  const spent = Object.entries(await rig.cpuSeconds()).map(([part, after]) => ({
    part,
    ms: ((after - cpuBefore[part as keyof typeof cpuBefore]) * 1000) / nodes,
  }));
  const cpu = spent.map(({ part, ms }) => `${part} ${ms.toFixed(2)}`).join(", ");
  return { seconds, rate: nodes / seconds, cpu, cpuMs: spent.reduce((sum, { ms }) => sum + ms, 0) };
}

type Measurement = Awaited<ReturnType<typeof measure>>;

function medianOf(measurements: Measurement[]) {
  return measurements.toSorted((a, b) => a.rate - b.rate)[measurements.length >> 1]!;
}

test.each(sizes)("a fleet of %i nodes", async (nodes) => {
  const rig = await startRig({ nodes, bare: process.env.BENCH_BARE === "1", ...shape });
  onTestFinished(() => rig.stop());
  const baselines = [await emptyJobsPerSecond(rig.address), await emptyJobsPerSecond(rig.address)];
  const baseline = Math.max(...baselines);
  report(`\n${nodes} nodes. Baseline: ${baseline.toFixed(0)} empty jobs/s`);
  const show = (name: string, { seconds, rate, cpu }: Measurement, target?: number) =>
    report(
      `${name}: ${seconds.toFixed(1)} s, ${rate.toFixed(0)} nodes/s, 1/${(baseline / rate).toFixed(1)} of the baseline` +
        `${target ? ` (target 1/${target})` : ""}\n  CPU ms a node: ${cpu}`,
    );

  await rig.connectAgents();
  const first = await push(rig, 1, shape);
  show("First rollout", await measure(rig, nodes, () => rollOut(rig, first)));
  const converged = [];
  for (let count = 2; count < runsPerNode; count++)
    converged.push(await measure(rig, nodes, () => convergedRuns(rig, nodes)));
  show(`Converged run (median of ${converged.length})`, medianOf(converged), 30);

  const second = await push(rig, 2, shape);
  const [plain, diffed]: Measurement[][] = [[], []];
  for (let round = 0; round < PREVIEW_ROUNDS; round++) {
    plain.push(await measure(rig, nodes, () => preview(rig, second, nodes, false)));
    diffed.push(await measure(rig, nodes, () => preview(rig, second, nodes, true)));
  }
  show(`Preview (median of ${PREVIEW_ROUNDS})`, medianOf(plain), 10);
  show(`Preview with diffs (median of ${PREVIEW_ROUNDS})`, medianOf(diffed), 10);
  const ratio = (figure: "seconds" | "cpuMs") =>
    (medianOf(diffed)[figure] / medianOf(plain)[figure]).toFixed(2);
  report(`  ${ratio("seconds")} times as long as without (target 1.5), and ${ratio("cpuMs")} times the CPU`);

  const bystander = nodeName(0);
  const rollout = measure(rig, nodes - 1, async () => {
    if ((await rollOut(rig, second, [bystander])) !== nodes - 1)
      throw new Error("The rollout did not change every node");
  });
  const latencies = await latenciesDuring(rig, bystander, rollout);
  show("Rollout of 3 steps in 2 stages", await rollout, 50);
  report(`  meanwhile: ${JSON.stringify(latencies)}`);

  if (runsPerNode < 10) return;
  await until(
    "retention has passed",
    async () => !(await rig.store.redis.exists(RETENTION_CANDIDATES)),
    600_000,
  );
  const bytes = Number(/used_memory:(\d+)/.exec(await rig.store.redis.info("memory"))![1]);
  report(`Redis after ${runsPerNode} runs: ${(bytes / nodes / 1000).toFixed(1)} KB a node (target 100)`);
  report(`Agents back after a killed server: ${JSON.stringify(await restartUnderAgents(rig, nodes))}`);
});
