import { SECOND } from "../../../../shared/protocol/duration.ts";
import { newId } from "../../../../shared/protocol/ids.ts";
import { ROLLOUT_LEASES } from "../../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../../shared/store/store.ts";
import { Transaction } from "../../../../shared/store/transaction.ts";

const LEASE_MS = 3 * SECOND;

/** Takes or renews the right to drive a rollout, unless another has it. */
export async function holdLease(store: Store, rollout: string, holder: string): Promise<boolean> {
  const row = await store.read(ROLLOUT_LEASES, rollout);
  const leftMs = (row.value?.until ?? 0) - store.now();
  const isOurs = row.value?.holder === holder;
  if (leftMs > (isOurs ? LEASE_MS * 0.75 : 0)) return isOurs;
  return store.commit(new Transaction().replace(row, { holder, until: store.now() + LEASE_MS }));
}

/** Pauses the driver by taking its lease, or an operator's change to a large, busy rollout would never commit. */
export async function withDriverPaused<T>(
  store: Store,
  rollout: string,
  change: () => Promise<T>,
): Promise<T> {
  const lease = { holder: newId(), until: store.now() + LEASE_MS };
  await store.commit(new Transaction().put(ROLLOUT_LEASES, rollout, lease));
  try {
    return await change();
  } finally {
    await store.commit(new Transaction().delete(ROLLOUT_LEASES, rollout).notify("rollout", rollout));
  }
}
