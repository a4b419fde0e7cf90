import type { RedisStore } from "./redis/redis-store.ts";
import { isFull } from "./redis/suitability.ts";
import { keyOf, table } from "./table.ts";
import type { Transaction } from "./transaction.ts";

/** The nodes that may have old runs or unused parts. */
export const RETENTION_CANDIDATES = keyOf("untidy-nodes");

/** Its `backups` counts the backups under way, which read what retention would delete. It expires if they die. */
export const RETENTION_PAUSE = table<number>("retention-pause");

export function markForRetention(transaction: Transaction, node: string): void {
  transaction.command("SADD", RETENTION_CANDIDATES, node);
}

export function unmarkForRetention(transaction: Transaction, node: string): void {
  transaction.command("SREM", RETENTION_CANDIDATES, node);
}

/** What retention needs to know besides the records. */
export class RetentionState {
  constructor(private readonly store: RedisStore) {}

  /** The marked nodes, a batch at a time. */
  candidates(): AsyncIterable<string[]> {
    return this.store.redis.sscanStream(RETENTION_CANDIDATES, { count: 100 });
  }

  /** Makes a deletion conditional on no backup being under way. False if one is. */
  async mayDelete(transaction: Transaction): Promise<boolean> {
    const backups = await this.store.read(RETENTION_PAUSE, "backups");
    transaction.expect(backups);
    return (backups.value ?? 0) <= 0;
  }

  isStoreFull(): Promise<boolean> {
    return isFull(this.store);
  }
}
