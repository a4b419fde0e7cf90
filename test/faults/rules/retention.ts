import type { History } from "../history.ts";
import { groupBy } from "./lookups.ts";

export function* theNewestRunsAreKept({ runs, contents, keepRuns }: History) {
  const kept = new Set(contents.runs.map(({ id }) => id));
  for (const [node, own] of groupBy(runs, (run) => run.node)) {
    const newestFirst = own.toSorted(
      (a, b) => b.queuedAt.localeCompare(a.queuedAt) || (a.id < b.id ? 1 : -1),
    );
    // The node's last converging run takes one of the places, however old it is.
    const deleted = newestFirst.slice(0, keepRuns - 1).find(({ id }) => !kept.has(id));
    const count = own.filter(({ id }) => kept.has(id)).length;
    if (deleted) yield `run ${deleted.id} was deleted, though it is among the newest of ${node}`;
    else if (count < Math.min(keepRuns, own.length)) yield `${node} has only ${count} runs left`;
  }
}

export function* whatIsReferredToIsKept({ contents, deletedFromOpenRollouts }: History) {
  for (const problem of contents.broken) yield `stored data is broken: ${problem}`;
  for (const id of deletedFromOpenRollouts) yield `run ${id} was deleted while its rollout was open`;
}

export function* retentionKeepsUp({ neverDeleted }: History) {
  for (const record of neverDeleted) yield `${record} is not needed, and was never deleted`;
}
