import type { NodeState } from "../../../shared/protocol/nodes/node-state.ts";
import type { NodeRecord } from "../../../shared/store/records/nodes.ts";

/** `converged` and `drifted` become `stale` with age, or after a missed or half-done run. `failing` never does. */
export function nodeState(
  { lock, condition, lastRun }: NodeRecord,
  now: number,
  staleAfterMs: number,
): NodeState {
  if (lock) return "locked";
  if (condition?.is === "failing") return "failing";
  if (lastRun?.state === "unreachable" && lastRun.endedAt > (condition?.at ?? 0)) return "stale";
  if (condition === undefined) return "unknown";
  return condition.isOutdated || now - condition.at > staleAfterMs ? "stale" : condition.is;
}
