import { EventEmitter } from "node:events";
import type { Redis } from "ioredis";
import type { RedisAddress } from "./redis/address.ts";
import { connectRedis } from "./redis/connection.ts";
import { keyOf } from "./table.ts";

export const DOORBELL_CHANNEL = keyOf("doorbell");
const PING_MS = 2000;

/** The kind of record to look at again. For a node it is its line, and a run rings when it has ended. */
export type Topic = "node" | "urgent-node" | "run" | "rollout" | "preview" | "replay" | "schedule" | "keys";

/** Tells every controller that a record changed. A ring can be lost, so each listener has a sweep behind it. */
export class Doorbell {
  readonly #subscriber: Redis;
  readonly #pinging: NodeJS.Timeout;
  readonly #rings = new EventEmitter().setMaxListeners(0);

  static async connect(address: RedisAddress): Promise<Doorbell> {
    const subscriber = await connectRedis(address);
    await subscriber.subscribe(DOORBELL_CHANNEL);
    return new Doorbell(subscriber);
  }

  private constructor(subscriber: Redis) {
    this.#subscriber = subscriber;
    subscriber.on("message", (_channel: string, ring: string) => {
      const colon = ring.indexOf(":");
      this.#rings.emit(ring.slice(0, colon), ring.slice(colon + 1));
      this.#rings.emit(ring);
    });
    // A connection that only listens would never notice that it has died.
    this.#pinging = setInterval(() => void subscriber.ping().catch(() => {}), PING_MS).unref();
  }

  on(topic: Topic, listener: (id: string) => void): void {
    this.#rings.on(topic, listener);
  }

  /** Reads again at each ring, and every second, until the value will do or the time is up. */
  async watch<T>(
    topic: Topic,
    id: string,
    limitMs: number,
    read: () => Promise<T>,
    willDo: (value: T) => boolean,
  ): Promise<T> {
    const giveUpAt = performance.now() + limitMs;
    for (;;) {
      const ring = this.#nextRing(`${topic}:${id}`, Math.min(1000, giveUpAt - performance.now()));
      try {
        const value = await read();
        if (willDo(value) || performance.now() >= giveUpAt) return value;
        await ring.heard;
      } finally {
        ring.forget();
      }
    }
  }

  #nextRing(ring: string, limitMs: number): { heard: Promise<void>; forget(): void } {
    let hear = (): void => {};
    const heard = new Promise<void>((resolve) => (hear = resolve));
    const timer = setTimeout(hear, Math.max(limitMs, 1));
    this.#rings.on(ring, hear);
    return {
      heard,
      forget: () => {
        clearTimeout(timer);
        this.#rings.off(ring, hear);
      },
    };
  }

  close(): void {
    clearInterval(this.#pinging);
    this.#subscriber.disconnect();
  }
}
