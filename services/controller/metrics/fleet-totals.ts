import { Counter, Registry } from "prom-client";
import { NODE_STATES } from "../../../shared/protocol/nodes/node-state.ts";
import { FINAL_RUN_STATES } from "../../../shared/protocol/run.ts";
import { RUN_KIND_NAMES } from "../../../shared/protocol/run-kinds.ts";
import { addGauge, type Sample } from "../../../shared/support/metrics/registry.ts";
import { isUnavailable } from "../../../shared/store/errors.ts";
import type { Jobs } from "../../../shared/store/jobs.ts";
import { EVALUATION_QUEUE, PREVIEW_QUEUE } from "../../../shared/store/queues.ts";
import { countWorkers } from "../../../shared/store/records/workers.ts";
import type { RolloutStore } from "../../../shared/store/rollout-store.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { NodeSummaries, NodeSummary } from "../nodes/summaries.ts";
import { openRollouts } from "../rollouts/reading.ts";
import { addRollouts } from "./rollout-totals.ts";

export interface FleetSources {
  readonly store: Store;
  readonly runHistory: RunHistory;
  readonly rolloutStore: RolloutStore;
  readonly jobs: Jobs;
  readonly summaries: NodeSummaries;
}

const WORKER_QUEUES = [EVALUATION_QUEUE, PREVIEW_QUEUE];

/** The same on every controller. Without Redis they are left out, since old totals would mislead. */
export async function renderFleetTotals(sources: FleetSources): Promise<string> {
  const totals = await readTotals(sources).catch((error: unknown) => {
    if (!isUnavailable(error)) throw error;
  });
  const registry = totals ?? new Registry();
  addGauge(registry, "mosa_store_up", "Whether this controller can read from Redis.", totals ? 1 : 0);
  return registry.metrics();
}

async function readTotals({
  store,
  runHistory,
  rolloutStore,
  jobs,
  summaries,
}: FleetSources): Promise<Registry> {
  const registry = new Registry();
  addNodes(registry, await summaries.all());
  addRollouts(registry, await openRollouts(rolloutStore));
  await addRuns(registry, runHistory);
  await addQueues(registry, jobs);
  addGauge(
    registry,
    "mosa_workers",
    "Workers that have shown in the last 30 seconds that they live.",
    await countWorkers(store),
  );
  return registry;
}

function addNodes(registry: Registry, nodes: readonly NodeSummary[]): void {
  const total = (amount: (node: NodeSummary) => number | boolean): number =>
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
  addGauge(
    registry,
    "mosa_left_behind",
    "Things that a policy no longer declares, and that are still on their nodes.",
    total((node) => node.leftBehind),
  );
}

async function addRuns(registry: Registry, runHistory: RunHistory): Promise<void> {
  const totalOf = await runHistory.totals();
  const runs = new Counter({
    name: "mosa_runs_total",
    help: "Runs that have ended, in the whole fleet.",
    labelNames: ["kind", "outcome"],
    registers: [registry],
  });
  // Zeros too, so that increase() sees the first of each.
  for (const kind of RUN_KIND_NAMES) {
    for (const outcome of FINAL_RUN_STATES) runs.inc({ kind, outcome }, totalOf(kind, outcome));
  }
}

async function addQueues(registry: Registry, jobs: Jobs): Promise<void> {
  const queues = await Promise.all(
    WORKER_QUEUES.map(async (queue) => ({
      labels: { queue: queue.name },
      backlog: await jobs.backlog(queue),
    })),
  );
  const depths = queues.map(({ labels, backlog }): Sample => [labels, backlog.jobs]);
  const waits = queues.map(({ labels, backlog }): Sample => [labels, backlog.oldestMs / 1000]);
  addGauge(registry, "mosa_queue_depth", "Jobs that wait for a worker.", depths);
  addGauge(registry, "mosa_queue_oldest_wait_seconds", "How long the oldest of them has waited.", waits);
}
