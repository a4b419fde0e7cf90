import type { NotUndone } from "../../../shared/protocol/api/rollouts.ts";
import type { LeftBehind } from "../../../shared/protocol/ledger.ts";
import { groupBy } from "../../../shared/protocol/lists.ts";
import { leftBehindOf, type Run } from "../../../shared/protocol/run.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import { readLeftBehind } from "../../../shared/store/records/pruning.ts";
import { NOT_UNDONE } from "../../../shared/store/records/rollouts.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { RollbackTargets } from "./machine/machine.ts";
import type { RolloutWithMembers } from "./machine/state.ts";

export interface NotUndoneStores {
  readonly store: Store;
  readonly content: ContentStore;
  readonly runHistory: RunHistory;
}

export function notUndoneOf(nodes: string[], leftBehind: LeftBehind[]): NotUndone {
  const declarations = [...new Set(leftBehind.map(({ declaration }) => declaration))];
  return { nodes, declarations, note: null, leftBehind };
}

/** Stores what a rollback is known to leave in place as it begins. */
export async function putExpectedNotUndone(
  store: Store,
  transaction: Transaction,
  rollout: string,
  { names, newcomers, takingBack }: RollbackTargets,
  expected: NotUndone[],
): Promise<void> {
  if (takingBack === undefined) {
    // A second rollback would no longer find what the first one left in place, so the first list stays.
    if (expected.length > 0) transaction.putIfAbsent(NOT_UNDONE, rollout, expected);
    return;
  }
  const restored = new Set([...names, ...newcomers.map(({ name }) => name)]);
  const others = ((await store.get(NOT_UNDONE, rollout)) ?? [])
    .map((entry) => ({ ...entry, nodes: entry.nodes.filter((node) => !restored.has(node)) }))
    .filter(({ nodes }) => nodes.length > 0);
  transaction.put(NOT_UNDONE, rollout, [...others, ...expected]);
}

/** Adds what the runs of a finished rollback could not take back. */
export async function putFoundNotUndone(
  { store, content, runHistory }: NotUndoneStores,
  transaction: Transaction,
  { rollout, members }: RolloutWithMembers,
): Promise<void> {
  if (rollout.takesBack === undefined) return;
  const runs = await runHistory.getMany(
    members.flatMap(({ rollback, result }) => (rollback && result?.run) ?? []),
  );
  const leaving = runs.filter((run): run is Run => run?.task.takesBack !== undefined && !!leftBehindOf(run));
  const alike = groupBy(leaving, (run) => `${leftBehindOf(run)?.part} ${run.spared}`);
  const found = await mapConcurrently([...alike.values()], 32, async (same) =>
    notUndoneOf(
      same.map(({ node }) => node),
      await leftByRollout(content, same[0]),
    ),
  );
  const entries = found.filter(({ declarations }) => declarations.length > 0);
  if (entries.length > 0)
    transaction.put(NOT_UNDONE, rollout.id, [
      ...((await store.get(NOT_UNDONE, rollout.id)) ?? []),
      ...entries,
    ]);
}

async function leftByRollout(content: ContentStore, run: Run): Promise<LeftBehind[]> {
  const [now, before] = await Promise.all([
    readLeftBehind(content, run.node, leftBehindOf(run)?.part),
    readLeftBehind(content, run.node, run.spared),
  ]);
  const older = new Set(before.map(({ thing }) => thing));
  return now.filter(({ thing }) => !older.has(thing));
}
