import { LRUCache } from "lru-cache";

export interface Rate {
  /** The most that can be taken at once. */
  readonly size: number;
  /** How long an empty bucket takes to fill. */
  readonly refillMs: number;
}

const MAX_BUCKETS = 50_000;

/** A token bucket for each key. A bucket is one number: the time at which it will be full again. */
export class Buckets {
  // Bounded by size, since `max` would allocate every slot at once.
  readonly #fullAt = new LRUCache<string, number>({ maxSize: MAX_BUCKETS, sizeCalculation: () => 1 });

  constructor(private readonly rate: Rate) {}

  /** Takes the amount and returns 0, or takes nothing and returns the time until that much is there. */
  take(key: string, amount: number, now: number): number {
    const debtMs = this.#debtAfter(key, amount, now);
    return debtMs > this.rate.refillMs ? debtMs - this.rate.refillMs : this.borrow(key, amount, now);
  }

  /** Takes the amount in any case, and returns the time until the bucket is out of debt. */
  borrow(key: string, amount: number, now: number): number {
    const debtMs = this.#debtAfter(key, amount, now);
    this.#fullAt.set(key, now + debtMs);
    return Math.max(0, debtMs - this.rate.refillMs);
  }

  #debtAfter(key: string, amount: number, now: number): number {
    const { size, refillMs } = this.rate;
    return Math.max(0, (this.#fullAt.get(key) ?? now) - now) + (amount * refillMs) / size;
  }
}
