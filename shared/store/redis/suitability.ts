import { UserError } from "../../protocol/errors.ts";
import type { Log } from "../../support/log.ts";
import type { RedisStore } from "./redis-store.ts";

/** Redis is the record, not a cache. INFO is asked because hosted services often forbid CONFIG. */
export async function checkSuitability(store: RedisStore, log: Log): Promise<void> {
  const field = await readInfo(store, "default");
  const policy = field("maxmemory_policy") ?? "noeviction";
  if (policy !== "noeviction") {
    throw new UserError(
      `Redis may evict the fleet's records: its maxmemory-policy is ${policy}. Set it to noeviction.`,
    );
  }
  if (field("cluster_enabled") === "1") throw new UserError("Redis Cluster is not supported; use Sentinel.");
  if (field("role") === "slave")
    throw new UserError("This Redis is a replica. Give the master's address, or use Sentinel.");
  if (field("aof_enabled") === "0") {
    log.warn("Redis does not persist each write, so a restart of it loses data. Set 'appendonly yes'.");
  }
}

/** Whether Redis is at its `maxmemory`, where it refuses every write that could add data. */
export async function isFull(store: RedisStore): Promise<boolean> {
  const field = await readInfo(store, "memory");
  const limit = Number(field("maxmemory"));
  return limit > 0 && Number(field("used_memory")) >= limit;
}

async function readInfo(store: RedisStore, section: string): Promise<(field: string) => string | undefined> {
  const info = await store.redis.info(section);
  return (field) => new RegExp(`^${field}:(\\S*)`, "m").exec(info)?.[1];
}
