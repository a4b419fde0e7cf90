import { NOTIFICATION_CHANNEL, type Topic } from "./notifier.ts";
import type { ExpiringValue, Row, Table } from "./table.ts";

type RedisArgument = string | number | Buffer;

const FEED_LENGTH = 10_000;

/** ARGV: how many conditions; each as key, field and text ('' for absent); then each command after its length. */
export const COMMIT_SCRIPT = `
local at = 2
for _ = 1, tonumber(ARGV[1]) do
  if (redis.call('HGET', ARGV[at], ARGV[at + 1]) or '') ~= ARGV[at + 2] then return 0 end
  at = at + 3
end
while at <= #ARGV do
  local length = tonumber(ARGV[at])
  redis.call(unpack(ARGV, at + 1, at + length))
  at = at + length + 1
end
return 1`;

/** Writes that happen together, and only if every expected row is still as it was read. */
export class Transaction {
  readonly #conditions: RedisArgument[] = [];
  readonly #commands: RedisArgument[] = [];

  expect(row: Row<unknown>): this {
    this.#conditions.push(row.table.key, row.id, row.text ?? "");
    return this;
  }

  /** Compare and set. */
  replace<T>(row: Row<T>, value: NoInfer<T>): this {
    return this.expect(row).put(row.table, row.id, value);
  }

  put<T>(table: Table<T>, id: string, value: NoInfer<T>): this {
    if (table.feed !== undefined) this.appendToFeed(table.feed, id);
    return this.command("HSET", table.key, id, table.serialize(value));
  }

  /** For a table without a feed. */
  putIfAbsent<T>(table: Table<T>, id: string, value: NoInfer<T>): this {
    return this.command("HSETNX", table.key, id, table.serialize(value));
  }

  putExpiring<T>({ key, lifeMs }: ExpiringValue<T>, value: NoInfer<T>): this {
    return this.command("SET", key, JSON.stringify(value), "PX", lifeMs);
  }

  delete(table: Table<unknown>, id: string): this {
    if (table.feed !== undefined) this.appendToFeed(table.feed, id);
    return this.command("HDEL", table.key, id);
  }

  appendToFeed(feed: string, id: string): this {
    return this.command("XADD", feed, "MAXLEN", "~", FEED_LENGTH, "*", "id", id);
  }

  notify(topic: Topic, id: string): this {
    return this.command("PUBLISH", NOTIFICATION_CHANNEL, `${topic}:${id}`);
  }

  /** Any Redis write, of a few thousand arguments at most. Only shared/store may call it. */
  command(...words: RedisArgument[]): this {
    this.#commands.push(words.length, ...words);
    return this;
  }

  /** How much it writes. */
  get bytes(): number {
    return this.#commands.reduce<number>(
      (sum, word) => sum + (typeof word === "number" ? 0 : Buffer.byteLength(word)),
      0,
    );
  }

  get isEmpty(): boolean {
    return this.#commands.length === 0;
  }

  scriptArguments(): RedisArgument[] {
    return [this.#conditions.length / 3, ...this.#conditions, ...this.#commands];
  }
}
