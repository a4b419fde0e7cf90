import type { Store } from "../store.ts";
import { keyOf, table } from "../table.ts";
import type { Transaction } from "../transaction.ts";

/** The nodes that may have old runs or unused parts. */
export const UNTIDY_NODES = keyOf("untidy-nodes");

export function markForRetention(transaction: Transaction, node: string): void {
  transaction.command("SADD", UNTIDY_NODES, node);
}

/** Its `backups` counts those that are reading what retention would delete. It expires if they die. */
export const RETENTION_PAUSE = table<number>("retention-pause");

/** Makes a deletion conditional on no backup being under way. False if one is. */
export async function mayCollect(store: Store, transaction: Transaction): Promise<boolean> {
  const backups = await store.read(RETENTION_PAUSE, "backups");
  transaction.expect(backups);
  return (backups.value ?? 0) <= 0;
}
