import { DUE_KEY } from "../../shared/store/due-set.ts";
import type { RedisStore } from "../../shared/store/redis/redis-store.ts";

/** The nodes whose queues hold runs, found without reading every node. */
export async function busyNodes(store: RedisStore, limit = 100) {
  const members = await store.redis.zrange(DUE_KEY, "0", `${limit - 1}`);
  return members.flatMap((member) => /^queue:(.*)/.exec(member)?.[1] ?? []);
}
