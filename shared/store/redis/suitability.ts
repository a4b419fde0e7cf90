import { UserError } from "../../protocol/errors.ts";
import type { Log } from "../../service/log.ts";
import type { Store } from "../store.ts";

/** Redis is the record, not a cache. INFO is asked because hosted services often forbid CONFIG. */
export async function checkSuitability(store: Store, log: Log): Promise<void> {
  const info = await store.redis.info();
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S*)`, "m").exec(info)?.[1];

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
