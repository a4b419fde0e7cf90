import { HOUR, SECOND } from "../../protocol/duration.ts";
import type { Store } from "../store.ts";
import { table } from "../table.ts";
import { Transaction } from "../transaction.ts";

/** The time of each worker's last heartbeat. */
export const WORKERS = table<number>("workers");

export const WORKER_HEARTBEAT_MS = 5 * SECOND;
// Generous, because a heavy evaluation delays its worker's heartbeat.
const WORKER_PRESUMED_DEAD_MS = 30 * SECOND;

export async function recordWorkerHeartbeat(store: Store, id: string): Promise<void> {
  await store.syncClock();
  const now = store.now();
  const transaction = new Transaction().put(WORKERS, id, now);
  for (const [other, heartbeatAt] of await store.all(WORKERS)) {
    if (other !== id && now - heartbeatAt > HOUR) transaction.delete(WORKERS, other);
  }
  await store.commit(transaction);
}

export async function recordWorkerExit(store: Store, id: string): Promise<void> {
  await store.commit(new Transaction().delete(WORKERS, id));
}

export async function countWorkers(store: Store): Promise<number> {
  const heartbeats = [...(await store.all(WORKERS)).values()];
  return heartbeats.filter((heartbeatAt) => store.now() - heartbeatAt <= WORKER_PRESUMED_DEAD_MS).length;
}
