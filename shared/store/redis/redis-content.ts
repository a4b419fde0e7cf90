import type { ContentScope, ContentStore } from "../content.ts";
import { keyOf } from "../table.ts";
import type { Transaction } from "../transaction.ts";
import { pack, unpack } from "./packing.ts";
import type { RedisStore } from "./redis-store.ts";

/** Each scope is one hash of compressed values. */
export class RedisContent implements ContentStore {
  constructor(private readonly store: RedisStore) {}

  async get(scope: ContentScope, id: string): Promise<Buffer | undefined> {
    const packed = await this.store.redis.hgetBuffer(keyOf(scope), id);
    return packed === null ? undefined : unpack(packed);
  }

  ids(scope: ContentScope): Promise<string[]> {
    return this.store.redis.hkeys(keyOf(scope));
  }

  put(transaction: Transaction, scope: ContentScope, id: string, bytes: string | Uint8Array): void {
    transaction.command("HSETNX", keyOf(scope), id, pack(bytes));
  }

  delete(transaction: Transaction, scope: ContentScope, id: string): void {
    transaction.command("HDEL", keyOf(scope), id);
  }
}
