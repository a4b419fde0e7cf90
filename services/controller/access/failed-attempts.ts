import { MINUTE } from "../../../shared/protocol/duration.ts";
import type { Log } from "../../../shared/support/log.ts";
import { Buckets } from "./buckets.ts";

const FAILURES_PER_MINUTE = 20;

/**
 * Counts failed attempts by address. Only failing requests are ever rate-limited: credentials are checked first, so
 * a stranger behind the same proxy cannot lock out a valid caller.
 */
export class FailedAttempts {
  readonly #buckets = new Buckets({ size: FAILURES_PER_MINUTE, refillMs: MINUTE });

  constructor(private readonly log: Log) {}

  /** For how long the address should stay away; 0 while it is within the limit. */
  count(address: string, reason: string): number {
    const waitMs = this.#buckets.take(address, 1, performance.now());
    if (waitMs === 0) this.log.warn({ address }, `refused a caller: ${reason}`);
    return waitMs;
  }
}
