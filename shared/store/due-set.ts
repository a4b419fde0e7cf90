import { SECOND } from "../protocol/duration.ts";
import { newId } from "../protocol/ids.ts";
import type { RedisStore } from "./redis/redis-store.ts";
import { keyOf } from "./table.ts";
import type { Transaction } from "./transaction.ts";

/** Each kind has one handler, in services/controller/background-work.ts. */
export type DueKind = "queue" | "preview" | "rollout" | "catch-up" | "webhook" | "periodic-jobs" | "rebuild";

export interface DueItem {
  readonly kind: DueKind;
  readonly id: string;
}

export interface ClaimedItem extends DueItem {
  readonly claim: string;
}

/** `KIND:ID`, scored by when it is due. A claim moves it to when the claim expires. */
export const DUE_KEY = keyOf("due");

/** By `KIND:ID`, the claim on each item that has not been marked since it was claimed. */
const CLAIMS_KEY = keyOf("due-claims");

/** The sets that the first release swept. This set replaces them. */
const RETIRED_KEYS = [keyOf("busy-nodes"), keyOf("previews-due")];

/** An item whose controller dies is due again after this long. */
const CLAIM_MS = 5 * SECOND;

// Both scripts begin with a deletion, since a full Redis runs a script only if its first write adds nothing.

/** ARGV: the time, the claim's expiry, the limit, the claim. */
const CLAIM_SCRIPT = `
local members = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, ARGV[3])
for _, member in ipairs(members) do
  redis.call('ZREM', KEYS[1], member)
  redis.call('ZADD', KEYS[1], ARGV[2], member)
  redis.call('HSET', KEYS[2], member, ARGV[4])
end
return members`;

/** ARGV: the member, the claim, and when it is due next ('' for never). */
const RELEASE_SCRIPT = `
if redis.call('HGET', KEYS[2], ARGV[1]) == ARGV[2] then
  redis.call('HDEL', KEYS[2], ARGV[1])
  if ARGV[3] == '' then redis.call('ZREM', KEYS[1], ARGV[1]) else redis.call('ZADD', KEYS[1], ARGV[3], ARGV[1]) end
elseif ARGV[3] ~= '' then
  redis.call('ZADD', KEYS[1], 'XX', 'LT', ARGV[3], ARGV[1])
end`;

/** Has a controller handle the item at that time or sooner, even if one is handling it right now. */
export function markDue(transaction: Transaction, kind: DueKind, id: string, at = 0): void {
  transaction
    .command("ZADD", DUE_KEY, "LT", at, `${kind}:${id}`)
    .command("HDEL", CLAIMS_KEY, `${kind}:${id}`);
}

export function clearDue(transaction: Transaction, kind: DueKind, id: string): void {
  transaction.command("ZREM", DUE_KEY, `${kind}:${id}`).command("HDEL", CLAIMS_KEY, `${kind}:${id}`);
}

export function dropRetiredSets(transaction: Transaction): void {
  transaction.command("UNLINK", ...RETIRED_KEYS);
}

/**
 * The records that need attention at a certain time. An item is marked by the same transaction as its record, and
 * claimed by one controller at a time. The set is an index: it can be rebuilt from the records, and is in no backup.
 */
export class DueSet {
  constructor(private readonly store: RedisStore) {}

  /** Those that have been due for longest. */
  async claim(limit: number): Promise<ClaimedItem[]> {
    const [now, claim] = [this.store.now(), newId()];
    const members = (await this.#run(CLAIM_SCRIPT, now, now + CLAIM_MS, limit, claim)) as string[];
    return members.map((member) => {
      const colon = member.indexOf(":");
      return { kind: member.slice(0, colon) as DueKind, id: member.slice(colon + 1), claim };
    });
  }

  /** Makes the item due at `nextAt`, or removes it. A mark that was made during the claim still holds. */
  async release({ kind, id, claim }: ClaimedItem, nextAt: number | undefined): Promise<void> {
    await this.#run(RELEASE_SCRIPT, `${kind}:${id}`, claim, nextAt ?? "");
  }

  #run(script: string, ...args: (string | number)[]): Promise<unknown> {
    return this.store.redis.eval(script, 2, DUE_KEY, CLAIMS_KEY, ...args);
  }
}
