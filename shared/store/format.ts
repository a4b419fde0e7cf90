import { UserError } from "../protocol/errors.ts";
import type { RedisStore } from "./redis/redis-store.ts";
import { table } from "./table.ts";
import { Transaction } from "./transaction.ts";

/**
 * Rewrites stored data from one format to the next. It must be safe to repeat, also beside itself:
 * a process may die in it, and several may start at once.
 */
export type Migration = (store: RedisStore) => Promise<void>;

/** The first turns format 1 into format 2, and so on. Each comes with a stored sample in test/fixtures/formats. */
const MIGRATIONS: readonly Migration[] = [];

export const DATA_FORMAT = MIGRATIONS.length + 1;

/** `data` is the format's number. `restoring` is there while a restore is incomplete. */
export const FORMAT = table<number>("format");

/** Marks an empty Redis as ours, migrates older data, and refuses what this release cannot read. */
export async function migrate(
  store: RedisStore,
  migrations: readonly Migration[] = MIGRATIONS,
): Promise<void> {
  const newest = migrations.length + 1;
  for (;;) {
    const format = await store.read(FORMAT, "data");
    if (format.value === newest) return;
    if (format.value !== undefined) {
      requireReadable(format.value, "Redis", newest);
      await migrations[format.value - 1]?.(store);
    }
    const next = format.value === undefined ? newest : format.value + 1;
    await store.commit(new Transaction().replace(format, next));
  }
}

export function requireReadable(format: number, holder: string, newest = DATA_FORMAT): void {
  if (format > newest) {
    throw new UserError(
      `${holder} holds data of format ${format}, and this Mosa reads up to ${newest}. Upgrade Mosa.`,
    );
  }
}
