import { keyOf } from "./table.ts";
import type { Transaction } from "./transaction.ts";

export const AUDIT_KEY = keyOf("audit");

const KEPT_ENTRIES = 100_000;

/** Redis adds the time. */
export interface AuditEntry {
  readonly by: string;
  /** `KIND.VERB`, such as `node.edit` or `rollout.start`. */
  readonly action: string;
  readonly subject: string;
  readonly environment?: string;
  readonly detail?: string;
}

/** Part of the change's own transaction, so that neither happens without the other. */
export function audit(transaction: Transaction, entry: AuditEntry): void {
  transaction.command("XADD", AUDIT_KEY, "MAXLEN", "~", KEPT_ENTRIES, "*", "entry", JSON.stringify(entry));
}
