import { SECOND } from "../protocol/duration.ts";
import { newId } from "../protocol/ids.ts";
import type { RedisStore } from "./redis/redis-store.ts";
import { keyOf, table } from "./table.ts";
import type { Transaction } from "./transaction.ts";

/** Each kind has one handler, in services/controller/background-work.ts. */
export type DueKind = "queue" | "preview" | "rollout" | "catch-up" | "webhook" | "periodic-jobs";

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

/** Under `controllers`, the ids of those that were alive when the set was last rebuilt from the records. */
export const LAST_REBUILD = table<readonly string[]>("due-rebuild");

/** The sets that the first release swept. This set replaces them. */
const RETIRED_KEYS = [keyOf("busy-nodes"), keyOf("previews-due")];

/** An item whose controller dies is due again after this long. */
const CLAIM_MS = 5 * SECOND;

// In both scripts the first write is a deletion, since a full Redis runs a script only if its first write adds nothing.

/** ARGV: the time, the claim's expiry, the limit, the claim, and the members to add if they are missing. */
const CLAIM_SCRIPT = `
for at = 5, #ARGV do
  if not redis.call('ZSCORE', KEYS[1], ARGV[at]) then
    redis.call('HDEL', KEYS[2], ARGV[at])
    redis.call('ZADD', KEYS[1], 0, ARGV[at])
  end
end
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
    .command("ZADD", DUE_KEY, "LT", at, memberOf({ kind, id }))
    .command("HDEL", CLAIMS_KEY, memberOf({ kind, id }));
}

export function clearDue(transaction: Transaction, kind: DueKind, id: string): void {
  transaction
    .command("ZREM", DUE_KEY, memberOf({ kind, id }))
    .command("HDEL", CLAIMS_KEY, memberOf({ kind, id }));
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

  /** Claims those that have been due for longest. The `permanent` items are put back first, if Redis has lost them. */
  async claim(limit: number, permanent: readonly DueItem[] = []): Promise<ClaimedItem[]> {
    const [now, claim] = [this.store.now(), newId()];
    const members = (await this.#run(
      CLAIM_SCRIPT,
      now,
      now + CLAIM_MS,
      limit,
      claim,
      ...permanent.map(memberOf),
    )) as string[];
    return members.map((member) => {
      const colon = member.indexOf(":");
      return { kind: member.slice(0, colon) as DueKind, id: member.slice(colon + 1), claim };
    });
  }

  /** Makes the item due at `nextAt`, or removes it. A mark that was made during the claim still holds. */
  async release(item: ClaimedItem, nextAt: number | undefined): Promise<void> {
    await this.#run(RELEASE_SCRIPT, memberOf(item), item.claim, nextAt ?? "");
  }

  #run(script: string, ...args: (string | number)[]): Promise<unknown> {
    return this.store.redis.eval(script, 2, DUE_KEY, CLAIMS_KEY, ...args);
  }
}

function memberOf({ kind, id }: DueItem): string {
  return `${kind}:${id}`;
}
