import type { Registry } from "prom-client";
import type { RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import { addGauge, type Sample } from "../../../shared/support/metrics/registry.ts";

const OPEN_STATES = ["running", "paused", "halted"] as const;
const NODE_COUNTS = [
  "pending",
  "active",
  "changed",
  "unchanged",
  "failed",
  "unreachable",
  "skipped",
] as const;

/** Only open rollouts have series of their own, so their number stays small. */
export function addRollouts(registry: Registry, open: readonly RolloutSummary[]): void {
  const byState = OPEN_STATES.map((state): Sample => [
    { state },
    open.filter((rollout) => rollout.state === state).length,
  ]);
  const states = open.map(({ id, environment, state }): Sample => [{ rollout: id, environment, state }, 1]);
  const nodes = open.flatMap(({ id, environment, counts }) =>
    NODE_COUNTS.map((state): Sample => [{ rollout: id, environment, state }, counts[state]]),
  );
  addGauge(registry, "mosa_rollouts", "Open rollouts, by state.", byState);
  addGauge(registry, "mosa_rollout_state", "1 for the state that an open rollout is in.", states);
  addGauge(registry, "mosa_rollout_nodes", "An open rollout's nodes, by how far they have come.", nodes);
}
