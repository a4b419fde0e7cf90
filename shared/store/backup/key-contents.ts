import type { Redis } from "ioredis";
import { encodeBytes, type BackupEntry, type WRITES } from "./archive.ts";

type KeyWrite = [command: (typeof WRITES)[number], args: Buffer[]];

const BATCH = 100;

/** The commands that rebuild one key under the name `as`, whatever its type, a batch of members at a time. */
export async function* keyContents(redis: Redis, key: string, as: string): AsyncGenerator<BackupEntry> {
  for await (const [write, args] of writesOf(redis, key)) {
    if (args.length > 0) yield { write, key: as, args: args.map(encodeBytes) };
  }
}

async function* writesOf(redis: Redis, key: string): AsyncGenerator<KeyWrite> {
  const options = { count: BATCH };
  switch (await redis.type(key)) {
    case "string":
      return yield ["SET", [await redis.getBuffer(key)].filter((value) => value !== null)];
    case "hash":
      for await (const pairs of redis.hscanBufferStream(key, options)) yield ["HSET", pairs as Buffer[]];
      return;
    case "set":
      for await (const members of redis.sscanBufferStream(key, options)) yield ["SADD", members as Buffer[]];
      return;
    case "zset":
      // Redis lists each member before its score, and takes each score before its member.
      for await (const pairs of redis.zscanBufferStream(key, options))
        yield ["ZADD", (pairs as Buffer[]).reverse()];
      return;
    case "list":
      return yield* listWrites(redis, key);
    case "stream":
      return yield* streamWrites(redis, key);
  }
}

async function* listWrites(redis: Redis, key: string): AsyncGenerator<KeyWrite> {
  for (let start = 0; ; start += BATCH) {
    const items = await redis.lrangeBuffer(key, start, start + BATCH - 1);
    yield ["RPUSH", items];
    if (items.length < BATCH) return;
  }
}

async function* streamWrites(redis: Redis, key: string): AsyncGenerator<KeyWrite> {
  for (let from = "-"; ;) {
    const events = await redis.xrangeBuffer(key, from, "+", "COUNT", BATCH);
    for (const [id, fields] of events) {
      yield ["XADD", [id, ...fields]];
      from = `(${id.toString()}`;
    }
    if (events.length < BATCH) return;
  }
}
