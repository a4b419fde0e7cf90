import type { RunView } from "../../../shared/protocol/api/runs.ts";
import { isSuccess } from "../../../shared/protocol/run.ts";
import type { History, TraceEntry } from "../history.ts";

// What several rules ask of a history.

/** A controller's clock is late by as long as Redis's last answer took, so shorter overlaps prove nothing. */
export const CLOCK_SLACK_MS = 1000;

export function groupBy<T, Key>(items: T[], keyOf: (item: T) => Key) {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

export function didConverge({ kind, state }: RunView) {
  return kind === "converge" && isSuccess(state);
}

/** A node that a rollout missed catches up outside its waves, without hooks or a health check. */
export function isInWave({ rollout, by }: RunView) {
  return rollout !== null && by !== "catch-up";
}

/** Each run whose end was seen, with its entries in the trace. */
export function endedRuns({ runs, trace, seenEnded }: History) {
  const entries = groupBy(trace, ({ run }) => run);
  return runs
    .filter(({ id }) => seenEnded.has(id))
    .map((run) => ({ run, entries: entries.get(run.id) ?? [] }));
}

/** The trace's entries that a rollout's waves wrote, by rollout. */
export function entriesByRollout({ runs, trace }: History) {
  const rolloutOf = new Map(runs.filter(isInWave).map(({ id, rollout }) => [id, rollout]));
  const groups = groupBy(trace, ({ run }) => rolloutOf.get(run));
  return (rollout: string): TraceEntry[] => groups.get(rollout) ?? [];
}

/** By node, the runs that converge and have started, in that order. Each assigned its revision to the node. */
export function assignments({ runs, incompleteNodes }: History): Map<string, RunView[]> {
  const started = runs.filter(
    ({ kind, node, startedAt }) => kind === "converge" && startedAt !== null && !incompleteNodes.has(node),
  );
  return groupBy(
    started.toSorted((a, b) => a.startedAt!.localeCompare(b.startedAt!)),
    ({ node }) => node,
  );
}
