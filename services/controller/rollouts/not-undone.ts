import { isDeepStrictEqual } from "node:util";
import { declarationsIn } from "../../../shared/preview/dropped.ts";
import type { NotUndone } from "../../../shared/protocol/api/rollouts.ts";
import {
  EXEC_KIND,
  kindNameOf,
  type LedgerEntry,
  type LedgerSummary,
  type LeftBehind,
  type Thing,
} from "../../../shared/protocol/ledger.ts";
import { groupBy } from "../../../shared/protocol/lists.ts";
import { leftBehindOf, plannedOf, type Run } from "../../../shared/protocol/run.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import { readLedger, readLeftBehind, readSpared } from "../../../shared/store/records/pruning.ts";
import { NOT_UNDONE } from "../../../shared/store/records/rollouts.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { RollbackTargets } from "./machine/machine.ts";
import type { RolloutWithMembers } from "./machine/state.ts";

const GONE =
  "These were left behind before the rollout, and have been pruned or let go since. No revision brings them back.";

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
  if (rollout.takingBack === undefined) return;
  const runs = await runHistory.getMany(
    members.flatMap(({ rollback, result }) => (rollback && result?.run) ?? []),
  );
  const found = await mapConcurrently(runs, 32, async (run) => (run ? notUndoneBy(content, run) : []));
  const alike = groupBy(found.flat(), (entry) => JSON.stringify({ ...entry, nodes: [] }));
  const entries = [...alike.values()].map((same) => ({
    ...same[0],
    nodes: same.flatMap(({ nodes }) => nodes),
  }));
  if (entries.length === 0) return;
  const expected = (await store.get(NOT_UNDONE, rollout.id)) ?? [];
  transaction.put(NOT_UNDONE, rollout.id, [...expected, ...entries]);
}

/** What stays of the rollout, and what it did to the things that were there before and that nothing declares. */
async function notUndoneBy(content: ContentStore, run: Run): Promise<NotUndone[]> {
  const { node, task, snapshot } = run;
  if (task.takesBack === undefined || plannedOf(run) === undefined) return [];
  const [staying, spared, earlier, latest] = await Promise.all([
    readLeftBehind(content, node, leftBehindOf(run)?.part),
    readSpared(content, node, run),
    readLedger(content, node, run.earlierLedger),
    readLedger(content, node, snapshot?.ledger),
  ]);
  if (latest.lost !== undefined && earlier.lost === undefined) {
    const note = `The ledger ${latest.lost}, so what the rollout did before then was not taken back.`;
    return [
      { nodes: [node], declarations: [], note },
      ...(staying.length > 0 ? [notUndoneOf([node], staying)] : []),
    ];
  }
  const [before, now] = [byThing(earlier), byThing(latest)];
  const older = spared.flatMap((thing) => before.get(thing) ?? []);
  const untouched = new Set(
    older.flatMap(({ thing, left }) => (isDeepStrictEqual(left, now.get(thing)?.left) ? thing : [])),
  );
  const gone = older.filter((entry) => !now.has(entry.thing) && canBePruned(entry));
  return [
    notUndoneOf(
      [node],
      staying.filter(({ thing }) => !untouched.has(thing)),
    ),
    { nodes: [node], declarations: [...declarationsIn(gone)], note: GONE },
  ].filter((entry) => entry.declarations.length > 0);
}

function byThing({ entries }: LedgerSummary): Map<Thing, LedgerEntry> {
  return new Map(entries.map((entry) => [entry.thing, entry]));
}

function canBePruned({ thing, holders }: LedgerEntry): boolean {
  return kindNameOf(thing) !== EXEC_KIND || Object.values(holders).some(({ undo }) => undo);
}
