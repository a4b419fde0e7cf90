import { SECOND } from "../../../shared/protocol/duration.ts";
import {
  dropRetiredSets,
  type DueItem,
  type DueKind,
  LAST_REBUILD,
  markDue,
} from "../../../shared/store/due-set.ts";
import { REBUILD_QUEUE } from "../../../shared/store/queues.ts";
import { NODES } from "../../../shared/store/records/nodes.ts";
import { liveControllers } from "../../../shared/store/records/presence.ts";
import { PREVIEWS } from "../../../shared/store/records/previews.ts";
import { CATCH_UPS, ROLLOUTS } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { PeriodicWork } from "./periodic.ts";

const MARKS_PER_WRITE = 1000;
const CHECK_MS = 2 * SECOND;

/**
 * Rebuilds the set of due work whenever a controller has started or stopped. A restored backup has no such set, and
 * a controller of the first release, which may run beside this one during an upgrade, marks nothing in it.
 */
export function rebuildJob(store: Store): PeriodicWork {
  return {
    queue: REBUILD_QUEUE,
    concurrency: 1,
    intervalsMs: async () => new Map([["due-set", CHECK_MS]]),
    run: async () => {
      const [live, last] = await Promise.all([
        liveControllers(store),
        store.get(LAST_REBUILD, "controllers"),
      ]);
      if (live.join() === last?.join()) return;
      await markAll(store);
      await store.update((transaction) =>
        dropRetiredSets(transaction.put(LAST_REBUILD, "controllers", live)),
      );
    },
  };
}

/** Marks every record that may have work left. A needless mark costs its handler one read. */
async function markAll(store: Store): Promise<void> {
  const items: DueItem[] = [];
  const mark = (kind: DueKind, id: string): unknown => items.push({ kind, id });
  await store.each(NODES, ({ queue }, node) => queue.length > 0 && mark("queue", node));
  await store.each(ROLLOUTS, ({ id }) => mark("rollout", id));
  mark("webhook", "notices");
  for (const id of await store.ids(PREVIEWS)) mark("preview", id);
  for (const node of await store.ids(CATCH_UPS)) mark("catch-up", node);

  for (let start = 0; start < items.length; start += MARKS_PER_WRITE) {
    const transaction = new Transaction();
    for (const { kind, id } of items.slice(start, start + MARKS_PER_WRITE)) markDue(transaction, kind, id);
    await store.commit(transaction);
  }
}
