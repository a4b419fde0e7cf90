import { messageOf, UserError } from "../protocol/errors.ts";
import type { Log } from "../service/log.ts";
import type { RedisAddress } from "./redis/address.ts";
import { FORMAT, migrate } from "./format.ts";
import { Store } from "./store.ts";
import { checkSuitability } from "./redis/suitability.ts";

/** The store of a service that is starting: fit for use, and in this release's format. */
export async function openStore(address: RedisAddress, log: Log): Promise<Store> {
  const store = await Store.open(address);
  try {
    await checkSuitability(store, log);
    if ((await store.get(FORMAT, "restoring")) !== undefined) {
      throw new UserError("A restore into this Redis did not finish. Run 'mosa restore' again.");
    }
    await migrate(store);
  } catch (error) {
    store.close();
    throw error instanceof UserError
      ? error
      : new UserError(`Cannot use Redis at ${address.label}: ${messageOf(error)}`);
  }
  let isLost = false;
  store.redis.on("reconnecting", () => {
    if (!isLost) log.warn({ redis: address.label }, "lost Redis, and keeps trying");
    isLost = true;
  });
  store.redis.on("ready", () => {
    log.info({ redis: address.label }, "Redis is back");
    isLost = false;
  });
  return store;
}
