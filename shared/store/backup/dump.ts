import { HOUR, MINUTE } from "../../protocol/duration.ts";
import { UserError } from "../../protocol/errors.ts";
import { newId } from "../../protocol/ids.ts";
import { RETENTION_PAUSE } from "../retention.ts";
import type { RedisStore } from "../redis/redis-store.ts";
import { KEY_PREFIX, keyOf } from "../table.ts";
import { Transaction } from "../transaction.ts";
import type { BackupEntry } from "./archive.ts";
import { keyContents } from "./key-contents.ts";

// Keys are told apart by their first word. Any other key is copied at one instant and read from the copy.

/** Of use only to running processes, or rebuilt by them. */
const LEFT_OUT = [
  "backup",
  "busy-nodes",
  "connections",
  "controllers",
  "due",
  "due-claims",
  "due-rebuild",
  "format",
  "key-roll-call",
  "live-output",
  "node-changes",
  "queue",
  "retention-intervals",
  "retention-pause",
  "run-index",
  "workers",
];

/** Too large to copy. While retention is paused they only grow, and each is read after all that refer to it. */
const READ_IN_PLACE = ["runs", "results", "parts", "revisions", "blobs", "audit"];

const PAUSE_LEASE_MS = 10 * MINUTE;

/** ARGV: the prefix of keys, that of copies, the copies' life, and the first words to skip. Returns names and lives. */
const FREEZE_SCRIPT = `
local skipped, found, cursor = {}, {}, '0'
for at = 4, #ARGV do skipped[ARGV[at]] = true end
repeat
  local page = redis.call('SCAN', cursor, 'MATCH', ARGV[1] .. '*', 'COUNT', 1000)
  cursor = page[1]
  for _, key in ipairs(page[2]) do
    local name = string.sub(key, #ARGV[1] + 1)
    if not skipped[string.match(name, '^[^:]*')] and redis.call('COPY', key, ARGV[2] .. name) == 1 then
      redis.call('PEXPIRE', ARGV[2] .. name, ARGV[3])
      found[#found + 1] = { name, redis.call('PTTL', key) }
    end
  end
until cursor == '0'
return found`;

export async function* dumpStore(store: RedisStore): AsyncGenerator<BackupEntry> {
  await countBackups(store, +1);
  try {
    let renewedAt = store.now();
    for await (const entry of allEntries(store)) {
      yield entry;
      if (store.now() - renewedAt < MINUTE) continue;
      if ((await store.redis.pexpire(RETENTION_PAUSE.key, PAUSE_LEASE_MS)) === 0) {
        throw new UserError("The backup was read too slowly to be consistent.");
      }
      renewedAt = store.now();
    }
  } finally {
    await countBackups(store, -1);
  }
}

async function countBackups(store: RedisStore, change: number): Promise<void> {
  const { key } = RETENTION_PAUSE;
  await store.commit(
    new Transaction().command("HINCRBY", key, "backups", change).command("PEXPIRE", key, PAUSE_LEASE_MS),
  );
}

async function* allEntries(store: RedisStore): AsyncGenerator<BackupEntry> {
  yield* frozenEntries(store);
  for (const word of READ_IN_PLACE) {
    // A scan can give a key twice, and a list must be written once.
    const keys = new Set([keyOf(word)]);
    for await (const found of store.redis.scanStream({ match: `${keyOf(word)}:*`, count: 1000 })) {
      for (const key of found as string[]) keys.add(key);
    }
    for (const key of keys) yield* keyContents(store.redis, key, key);
  }
}

async function* frozenEntries({ redis }: RedisStore): AsyncGenerator<BackupEntry> {
  const copies = keyOf(`backup:${newId()}:`);
  const skipped = [...LEFT_OUT, ...READ_IN_PLACE];
  const frozen = (await redis.eval(FREEZE_SCRIPT, 0, KEY_PREFIX, copies, HOUR, ...skipped)) as [
    string,
    number,
  ][];
  try {
    for (const [name, lifeMs] of frozen) {
      yield* keyContents(redis, copies + name, keyOf(name));
      if (lifeMs > 0) yield { write: "PEXPIRE", key: keyOf(name), args: [String(lifeMs)] };
    }
  } finally {
    await Promise.all(frozen.map(([name]) => redis.unlink(copies + name)));
  }
}
