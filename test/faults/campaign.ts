import { existsSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { CONFIGURATIONS } from "../../shared/store/records/nodes.ts";
import { RUN_TOTALS } from "../../shared/store/redis/run-keys.ts";
import { linesOf } from "../support/steps.ts";
import { until } from "../support/until.ts";
import { seededChance } from "./chance.ts";
import { type History, type LedgerEntry, violationsIn } from "./checker.ts";
import { type Cluster, startCluster } from "./cluster.ts";
import { type Barrage, inflictFaults, restartExited } from "./faults.ts";
import { Workload } from "./workload.ts";

export interface Campaign extends Barrage {
  seed: number;
  agents: number;
  agentProgram?: string;
}

const SETTLE_MS = 120_000;

/** Works a cluster under faults, lets it settle, and checks what happened. */
export async function runCampaign({ seed, agents, agentProgram, ...barrage }: Campaign) {
  const cluster = await startCluster(agents, agentProgram);
  onTestFinished(() => cluster.stop());
  const workload = new Workload(cluster, seededChance(seed + 1), Math.max(2, Math.floor(agents / 4)));
  await rollOutEverywhere(workload);

  workload.start();
  const inflicted = await inflictFaults(cluster, seededChance(seed), barrage);
  await until("every node is connected", () => everyNode(cluster, (node) => node.connected), SETTLE_MS);
  await workload.stop();
  await until("every line is empty", () => everyNode(cluster, (node) => node.queue.length === 0), SETTLE_MS);
  await rollOutEverywhere(workload);
  await until("every line is empty", () => everyNode(cluster, (node) => node.queue.length === 0), SETTLE_MS);

  const history = await historyOf(workload);
  const crashes = Object.values(cluster.processes).flatMap((services) =>
    services.flatMap(
      ({ output }) => output.match(/^.*"level":"error".*$|(?:^.*\n){0,6}(?:^\s+at .*\n)+/gm) ?? [],
    ),
  );
  return {
    history,
    inflicted,
    violations: violationsIn(history),
    errors: [...workload.serverErrors, ...crashes],
  };
}

async function everyNode(
  cluster: Cluster,
  holds: (node: { connected: boolean; queue: unknown[] }) => boolean,
) {
  restartExited(cluster);
  return (await cluster.fleet.api("GET", "/v1/nodes?limit=1000")).items.every(holds);
}

async function rollOutEverywhere(workload: Workload) {
  const id = await until("a rollout starts", () => workload.rollOut(), SETTLE_MS);
  const rollout = await until(
    "it has settled",
    async () => {
      const { body } = await workload.call("GET", `/v1/rollouts/${id}?waitMs=5000`);
      return body.settled && body;
    },
    SETTLE_MS,
  );
  if (rollout.state !== "done")
    throw new Error(`Without faults a rollout is ${rollout.state}: ${rollout.reason}`);
}

async function historyOf(workload: Workload): Promise<History> {
  const { fleet, directory, nodes } = workload.cluster;
  const runs = [];
  for (let cursor: string | null = ""; cursor !== null;) {
    const page = await fleet.api("GET", `/v1/runs?limit=1000${cursor && `&cursor=${cursor}`}`);
    runs.push(...page.items);
    cursor = page.next;
  }
  const read = (file: string) =>
    existsSync(`${directory}/${file}`) ? readFileSync(`${directory}/${file}`, "utf8").trim() : "none";
  const configurations = [...(await fleet.store.all(CONFIGURATIONS))];
  return {
    ledger: linesOf(`${directory}/ledger`).map((line) => {
      const [event, node, run, step] = line.split(" ");
      return { event, node, run, step } as LedgerEntry;
    }),
    acceptedRuns: workload.acceptedRuns,
    seenEnded: workload.seenEnded,
    acknowledgedTags: workload.acknowledgedTags,
    waveSize: workload.batch,
    runs,
    endings: [...(await fleet.store.all(RUN_TOTALS)).values()].reduce((sum, count) => sum + count, 0),
    tags: new Map(configurations.map(([name, { normal }]) => [name, (normal.tags ?? []) as string[]])),
    finalVersion: String(workload.version),
    versions: new Map(
      nodes.map((node) => [
        node,
        { configured: read(`${node}.config`), loaded: read(`${node}.config.loaded`) },
      ]),
    ),
  };
}
