import type { Commit } from "../../protocol/api/revisions.ts";
import type { RedisStore } from "../redis/redis-store.ts";
import { keyOf } from "../table.ts";
import type { Transaction } from "../transaction.ts";

const AUDIT_KEY = keyOf("audit");

const KEPT_ENTRIES = 100_000;

/** Redis adds the time. */
export interface AuditEntry {
  readonly by: string;
  /** `KIND.VERB`, such as `node.edit` or `rollout.start`. */
  readonly action: string;
  readonly subject: string;
  readonly environment?: string;
  readonly detail?: string;
  readonly commit?: Commit;
}

/** Part of the change's own transaction, so that neither happens without the other. */
export function audit(transaction: Transaction, entry: AuditEntry): void {
  transaction.command("XADD", AUDIT_KEY, "MAXLEN", "~", KEPT_ENTRIES, "*", "entry", JSON.stringify(entry));
}

export interface StoredAuditEntry extends AuditEntry {
  readonly id: string;
  readonly at: number;
}

export class AuditLog {
  constructor(private readonly store: RedisStore) {}

  /** Newest first: from a time on, and before the entry with an id. */
  async read(from: number, before: string | undefined, count: number): Promise<StoredAuditEntry[]> {
    const end = before === undefined ? "+" : `(${before}`;
    const entries = await this.store.redis.xrevrange(AUDIT_KEY, end, from, "COUNT", count);
    return entries.map(([id, [, text = ""]]) => ({
      ...(JSON.parse(text) as AuditEntry),
      id,
      at: parseInt(id),
    }));
  }
}

/** The detail of an entry for a revision that goes to some nodes. */
export function revisionDetail(revision: string, nodes: number): string {
  return `revision ${revision.slice(0, 12)}, ${nodes} node${nodes === 1 ? "" : "s"}`;
}
