import type { Store } from "../store.ts";
import { table } from "../table.ts";
import { CONTROLLERS, liveControllers } from "./presence.ts";

/** Each controller's `--collect-every`. They share one periodic job, so they have to agree on its interval. */
const RETENTION_INTERVALS = table<number>("retention-intervals");

/** Also deletes the intervals of the controllers that are no longer known. */
export function putRetentionInterval(store: Store, controller: string, intervalMs: number): Promise<void> {
  return store.update(async (transaction) => {
    const [stored, known] = await Promise.all([store.ids(RETENTION_INTERVALS), store.ids(CONTROLLERS)]);
    transaction.put(RETENTION_INTERVALS, controller, intervalMs);
    for (const id of stored) if (!known.includes(id)) transaction.delete(RETENTION_INTERVALS, id);
  });
}

/** Among the live controllers and the caller's own. */
export async function shortestRetentionInterval(store: Store, ownMs: number): Promise<number> {
  const intervals = await store.getMany(RETENTION_INTERVALS, await liveControllers(store));
  return Math.min(ownMs, ...intervals.filter((interval) => interval !== undefined));
}
