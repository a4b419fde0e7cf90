import type { Redis } from "ioredis";
import { messageOf } from "../../protocol/errors.ts";
import { StoreUnavailableError } from "../errors.ts";
import type { Store } from "../store.ts";
import type { ExpiringValue, Row, Table } from "../table.ts";
import { COMMIT_SCRIPT, Transaction } from "../transaction.ts";
import type { RedisAddress } from "./address.ts";
import { connectRedis } from "./connection.ts";

type Scripted = Redis & { commit(args: readonly unknown[]): Promise<0 | 1> };

const READ_BATCH = 1000;
const MAX_ATTEMPTS = 200;

/** The store and its connection, on which the other parts of the database are built. */
export class RedisStore implements Store {
  readonly address: RedisAddress;
  readonly redis: Scripted;
  #clockOffset = 0;

  static async open(address: RedisAddress, commandTimeoutMs?: number): Promise<RedisStore> {
    const store = new RedisStore(address, await connectRedis(address, commandTimeoutMs));
    try {
      await store.syncClock();
      return store;
    } catch (error) {
      store.close();
      throw new StoreUnavailableError(`Cannot use Redis at ${address.label}: ${messageOf(error)}`);
    }
  }

  private constructor(address: RedisAddress, redis: Redis) {
    this.address = address;
    redis.defineCommand("commit", { numberOfKeys: 0, lua: COMMIT_SCRIPT });
    this.redis = redis as Scripted;
  }

  now(): number {
    return Math.round(performance.now() + this.#clockOffset);
  }

  async syncClock(): Promise<void> {
    const [seconds, microseconds] = await this.redis.time();
    // Taken after the answer, so a slow reply makes this clock late and no deadline passes early.
    this.#clockOffset = Number(seconds) * 1000 + Number(microseconds) / 1000 - performance.now();
  }

  async read<T>(table: Table<T>, id: string): Promise<Row<T>> {
    const text = await this.redis.hget(table.key, id);
    return { table, id, text, value: text === null ? undefined : table.parse(text) };
  }

  async get<T>(table: Table<T>, id: string): Promise<T | undefined> {
    return (await this.read(table, id)).value;
  }

  async getMany<T>(table: Table<T>, ids: readonly string[]): Promise<(T | undefined)[]> {
    const values: (T | undefined)[] = [];
    for (let start = 0; start < ids.length; start += READ_BATCH) {
      const texts = await this.redis.hmget(table.key, ...ids.slice(start, start + READ_BATCH));
      for (const text of texts) values.push(text === null ? undefined : table.parse(text));
    }
    return values;
  }

  async getExpiring<T>(value: ExpiringValue<T>): Promise<T | undefined> {
    const text = await this.redis.get(value.key);
    return text === null ? undefined : value.parse(text);
  }

  ids(table: Table<unknown>): Promise<string[]> {
    return this.redis.hkeys(table.key);
  }

  async all<T>(table: Table<T>): Promise<Map<string, T>> {
    const records = new Map<string, T>();
    await this.each(table, (record, id) => records.set(id, record));
    return records;
  }

  async each<T>(table: Table<T>, visit: (record: T, id: string) => void): Promise<void> {
    let cursor = "0";
    do {
      const [next, fields] = await this.redis.hscan(table.key, cursor, "COUNT", READ_BATCH);
      for (let at = 0; at < fields.length; at += 2) {
        visit(table.parse(fields[at + 1] as string), fields[at] as string);
      }
      cursor = next;
    } while (cursor !== "0");
  }

  async commit(transaction: Transaction): Promise<boolean> {
    return transaction.isEmpty || (await this.redis.commit(transaction.scriptArguments())) === 1;
  }

  async update<T>(decide: (transaction: Transaction) => T | Promise<T>): Promise<T> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const transaction = new Transaction();
      const result = await decide(transaction);
      if (await this.commit(transaction)) return result;
    }
    throw new StoreUnavailableError("Too many writers are changing the same record; try again.");
  }

  close(): void {
    this.redis.disconnect();
  }
}
