import { DOORBELL_CHANNEL, type Topic } from "./doorbell.ts";
import type { Row, Table } from "./table.ts";

type Argument = string | number | Buffer;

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
  readonly #conditions: Argument[] = [];
  readonly #commands: Argument[] = [];

  expect(row: Row<unknown>): this {
    this.#conditions.push(row.table.key, row.id, row.text ?? "");
    return this;
  }

  /** Compare and set. */
  replace<T>(row: Row<T>, value: NoInfer<T>): this {
    return this.expect(row).put(row.table, row.id, value);
  }

  put<T>(table: Table<T>, id: string, value: NoInfer<T>): this {
    if (table.feed !== undefined) this.noteChange(table.feed, id);
    return this.command("HSET", table.key, id, JSON.stringify(value));
  }

  delete(table: Table<unknown>, id: string): this {
    if (table.feed !== undefined) this.noteChange(table.feed, id);
    return this.command("HDEL", table.key, id);
  }

  noteChange(feed: string, id: string): this {
    return this.command("XADD", feed, "MAXLEN", "~", FEED_LENGTH, "*", "id", id);
  }

  ring(topic: Topic, id: string): this {
    return this.command("PUBLISH", DOORBELL_CHANNEL, `${topic}:${id}`);
  }

  /** Any Redis write, of a few thousand arguments at most. */
  command(...words: Argument[]): this {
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

  scriptArguments(): Argument[] {
    return [this.#conditions.length / 3, ...this.#conditions, ...this.#commands];
  }
}
