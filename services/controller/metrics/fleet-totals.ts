import type { Queue } from "bullmq";
import { Counter, Registry } from "prom-client";
import { NODE_STATES } from "../../../shared/protocol/nodes/node-state.ts";
import { FINAL_RUN_STATES, type Task } from "../../../shared/protocol/run.ts";
import { addGauge, type Sample } from "../../../shared/service/metrics/registry.ts";
import { isUnavailable } from "../../../shared/store/redis/connection.ts";
import { RUN_TOTALS } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import { countWorkers } from "../../../shared/store/records/workers.ts";
import type { Context } from "../context.ts";
import { liveRollouts } from "../rollouts/reading.ts";
import type { CountedNode } from "./census.ts";
import { addRollouts } from "./rollout-totals.ts";

const RUN_KINDS: readonly Task["kind"][] = ["converge", "dry-run", "command"];
const WAITING = ["waiting", "prioritized"] as const;

/** The same on every controller. Without Redis they are left out, since old totals would mislead. */
export async function renderFleetTotals(context: Context): Promise<string> {
  const totals = await readTotals(context).catch((error: unknown) => {
    if (!isUnavailable(error)) throw error;
  });
  const registry = totals ?? new Registry();
  addGauge(registry, "mosa_store_up", "Whether this controller can read from Redis.", totals ? 1 : 0);
  return registry.metrics();
}

async function readTotals({ store, queue, previewQueue, census }: Context): Promise<Registry> {
  const registry = new Registry();
  addNodes(registry, await census.nodes());
  addRollouts(registry, await liveRollouts(store));
  await addRuns(registry, store);
  await addQueues(registry, [queue, previewQueue]);
  addGauge(
    registry,
    "mosa_workers",
    "Workers that have shown in the last 30 seconds that they live.",
    await countWorkers(store),
  );
  return registry;
}

function addNodes(registry: Registry, nodes: readonly CountedNode[]): void {
  const total = (amount: (node: CountedNode) => number | boolean): number =>
    nodes.reduce((sum, node) => sum + Number(amount(node)), 0);
  const byState = NODE_STATES.map((state) => [{ state }, total((node) => node.state === state)] as const);
  addGauge(registry, "mosa_nodes", "Nodes, each in one state.", byState);
  addGauge(
    registry,
    "mosa_nodes_connected",
    "Nodes whose agent is connected to any controller.",
    total((node) => node.isConnected),
  );
  addGauge(
    registry,
    "mosa_runs_pending",
    "Runs that are queued or under way.",
    total((node) => node.runs),
  );
}

async function addRuns(registry: Registry, store: Store): Promise<void> {
  const totals = await store.all(RUN_TOTALS);
  const runs = new Counter({
    name: "mosa_runs_total",
    help: "Runs that have ended, in the whole fleet.",
    labelNames: ["kind", "outcome"],
    registers: [registry],
  });
  // Zeros too, so that increase() sees the first of each.
  for (const kind of RUN_KINDS) {
    for (const outcome of FINAL_RUN_STATES)
      runs.inc({ kind, outcome }, totals.get(`${kind}:${outcome}`) ?? 0);
  }
}

async function addQueues(registry: Registry, queues: readonly Queue[]): Promise<void> {
  const byQueue = (measure: (queue: Queue) => Promise<number>): Promise<Sample[]> =>
    Promise.all(queues.map(async (queue) => [{ queue: queue.name }, await measure(queue)] as const));
  const depths = await byQueue((queue) => queue.getJobCountByTypes(...WAITING));
  addGauge(registry, "mosa_queue_depth", "Jobs that wait for a worker.", depths);
  addGauge(
    registry,
    "mosa_queue_oldest_wait_seconds",
    "How long the oldest of them has waited.",
    await byQueue(oldestWait),
  );
}

async function oldestWait(queue: Queue): Promise<number> {
  const heads = await queue.getJobs([...WAITING], 0, 0, true);
  const now = Date.now();
  // A job may have ended between the two reads that fetch it.
  return Math.max(0, ...heads.map((job) => now - (job?.timestamp ?? now))) / 1000;
}
