import { keyOf } from "./table.ts";
import type { Transaction } from "./transaction.ts";

/** The nodes that may have old runs or unused parts. */
export const UNTIDY_NODES = keyOf("untidy-nodes");

export function markForRetention(transaction: Transaction, node: string): void {
  transaction.command("SADD", UNTIDY_NODES, node);
}
