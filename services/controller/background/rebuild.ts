import { dropRetiredSets, type DueItem, type DueKind, markDue } from "../../../shared/store/due-set.ts";
import { NODES } from "../../../shared/store/records/nodes.ts";
import { PREVIEWS } from "../../../shared/store/records/previews.ts";
import { CATCH_UPS, NOTICES, ROLLOUTS } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { NextDue } from "./due-work.ts";

const MARKS_PER_WRITE = 1000;

/**
 * Marks every record that may have work left. It runs when a controller starts, since a restored backup has no
 * set of due work, and the first release kept none. A needless mark costs its handler one read.
 */
export async function rebuildDueSet(store: Store): Promise<NextDue> {
  const items: DueItem[] = [];
  const mark = (kind: DueKind, id: string): unknown => items.push({ kind, id });
  await store.each(NODES, ({ queue }, node) => queue.length > 0 && mark("queue", node));
  await store.each(ROLLOUTS, ({ id }) => mark("rollout", id));
  await store.each(NOTICES, ({ rollout }) => mark("webhook", rollout.id));
  for (const id of await store.ids(PREVIEWS)) mark("preview", id);
  for (const node of await store.ids(CATCH_UPS)) mark("catch-up", node);

  for (let start = 0; start < items.length; start += MARKS_PER_WRITE) {
    const transaction = new Transaction();
    for (const { kind, id } of items.slice(start, start + MARKS_PER_WRITE)) markDue(transaction, kind, id);
    await store.commit(transaction);
  }
  await store.update(dropRetiredSets);
  return undefined;
}
