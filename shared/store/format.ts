import { UserError } from "../protocol/errors.ts";
import type { Store } from "./store.ts";
import { keyOf } from "./table.ts";

export const DATA_FORMAT = 1;

const FORMAT_KEY = keyOf("format");

/** Marks an empty Redis as ours, and refuses data that this release cannot read. */
export async function ensureFormat(store: Store): Promise<void> {
  if ((await store.redis.exists(FORMAT_KEY)) === 0) await store.redis.set(FORMAT_KEY, DATA_FORMAT, "NX");
  const format = Number(await store.redis.get(FORMAT_KEY));
  if (format > DATA_FORMAT) {
    throw new UserError(
      `Redis holds data of format ${format}, and this Mosa reads up to ${DATA_FORMAT}. Upgrade it.`,
    );
  }
}
