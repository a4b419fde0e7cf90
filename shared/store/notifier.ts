import { EventEmitter } from "node:events";
import type { Redis } from "ioredis";
import type { RedisAddress } from "./redis/address.ts";
import { connectRedis } from "./redis/connection.ts";
import { keyOf } from "./table.ts";

export const NOTIFICATION_CHANNEL = keyOf("doorbell");
const PING_MS = 2000;
const REREAD_MS = 1000;

/** What a notification's id names. Each says to read that record again; `run` is sent only when the run has ended. */
export type Topic = "node" | "urgent-node" | "run" | "rollout" | "preview" | "replay" | "keys";

/**
 * Receives what transactions send with `notify`, on every controller. A notification only saves waiting: it can be
 * lost, so whatever must happen is also in the set of due work.
 */
export class Notifier {
  readonly #subscriber: Redis;
  readonly #pinging: NodeJS.Timeout;
  readonly #events = new EventEmitter().setMaxListeners(0);

  static async connect(address: RedisAddress): Promise<Notifier> {
    const subscriber = await connectRedis(address);
    await subscriber.subscribe(NOTIFICATION_CHANNEL);
    return new Notifier(subscriber);
  }

  private constructor(subscriber: Redis) {
    this.#subscriber = subscriber;
    subscriber.on("message", (_channel: string, message: string) => {
      const colon = message.indexOf(":");
      this.#events.emit(message.slice(0, colon), message.slice(colon + 1));
      this.#events.emit(message);
    });
    // A connection that only listens would never notice that it has died.
    this.#pinging = setInterval(() => void subscriber.ping().catch(() => {}), PING_MS).unref();
  }

  on(topic: Topic, listener: (id: string) => void): void {
    this.#events.on(topic, listener);
  }

  /** Reads again at each notification, and every second, until the value is final or the time is up. */
  async watch<T>(
    topic: Topic,
    id: string,
    limitMs: number,
    read: () => Promise<T>,
    isFinal: (value: T) => boolean,
  ): Promise<T> {
    const deadline = performance.now() + limitMs;
    for (;;) {
      const next = this.#next(`${topic}:${id}`, Math.min(REREAD_MS, deadline - performance.now()));
      try {
        const value = await read();
        if (isFinal(value) || performance.now() >= deadline) return value;
        await next.received;
      } finally {
        next.cancel();
      }
    }
  }

  #next(message: string, limitMs: number): { received: Promise<void>; cancel(): void } {
    let listener = (): void => {};
    const received = new Promise<void>((resolve) => (listener = resolve));
    const timer = setTimeout(listener, Math.max(limitMs, 1));
    this.#events.on(message, listener);
    return {
      received,
      cancel: () => {
        clearTimeout(timer);
        this.#events.off(message, listener);
      },
    };
  }

  close(): void {
    clearInterval(this.#pinging);
    this.#subscriber.disconnect();
  }
}
