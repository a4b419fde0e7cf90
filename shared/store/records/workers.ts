import { HOUR, SECOND } from "../../protocol/duration.ts";
import type { Store } from "../store.ts";
import { table } from "../table.ts";
import { Transaction } from "../transaction.ts";

/** When each worker last showed that it lives. */
export const WORKERS = table<number>("workers");

export const WORKER_BEAT_MS = 5 * SECOND;
// Generous, because a heavy evaluation holds up its worker's beat.
const WORKER_PRESUMED_DEAD_MS = 30 * SECOND;

export async function recordWorkerBeat(store: Store, id: string): Promise<void> {
  await store.syncClock();
  const now = store.now();
  const transaction = new Transaction().put(WORKERS, id, now);
  for (const [other, beatAt] of await store.all(WORKERS)) {
    if (other !== id && now - beatAt > HOUR) transaction.delete(WORKERS, other);
  }
  await store.commit(transaction);
}

export async function recordWorkerExit(store: Store, id: string): Promise<void> {
  await store.commit(new Transaction().delete(WORKERS, id));
}

export async function countWorkers(store: Store): Promise<number> {
  const beats = [...(await store.all(WORKERS)).values()];
  return beats.filter((beatAt) => store.now() - beatAt <= WORKER_PRESUMED_DEAD_MS).length;
}
