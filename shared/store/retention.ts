import { keyOf, table } from "./table.ts";
import type { Transaction } from "./transaction.ts";

/** The nodes that may have old runs or unused parts. */
export const UNTIDY_NODES = keyOf("untidy-nodes");

export function markForRetention(transaction: Transaction, node: string): void {
  transaction.command("SADD", UNTIDY_NODES, node);
}

/** Exists while a backup reads what retention would delete. It expires if the backup dies. */
export const RETENTION_PAUSES = table<true>("retention-pauses");
