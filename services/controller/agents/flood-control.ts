import { HOUR, MINUTE, SECOND } from "../../../shared/protocol/duration.ts";
import { LIMITS, MIB } from "../../../shared/protocol/limits.ts";
import { Buckets } from "../access/buckets.ts";

export const STORAGE_REFUSAL = `The node has reported more than the limit of ${LIMITS.storedBytesPerNodeHour / MIB} MiB an hour.`;

/** What one node may cost a controller, well above real use. It is kept by name, so reconnecting resets nothing. */
export class FloodControl {
  readonly #connections = new Buckets({ size: 60, refillMs: MINUTE });
  readonly #frames = new Buckets({ size: 10_000, refillMs: 5 * SECOND });
  readonly #bytes = new Buckets({ size: 2 * LIMITS.agentMessageBytes, refillMs: 2 * MINUTE });
  readonly #stored = new Buckets({ size: LIMITS.storedBytesPerNodeHour, refillMs: HOUR });
  readonly #output = new Buckets({ size: 16 * LIMITS.liveOutputBytes, refillMs: HOUR });

  constructor(private readonly now: () => number = () => performance.now()) {}

  /** False while the node connects too often, or is being throttled. */
  admits(node: string): boolean {
    return this.received(node, 0, 0) === 0 && this.#connections.take(node, 1, this.now()) === 0;
  }

  /** Counts what came in, and returns for how long nothing more may be read from the node. */
  received(node: string, frames: number, bytes: number): number {
    const now = this.now();
    return Math.max(this.#frames.borrow(node, frames, now), this.#bytes.borrow(node, bytes, now));
  }

  /** For what the node's facts, observations and results add to Redis, once packed. */
  mayStore(node: string, bytes: number): boolean {
    return this.#stored.take(node, bytes, this.now()) === 0;
  }

  /** Live output has a budget of its own, so that a talkative step cannot crowd out its own result. */
  mayRelay(node: string, bytes: number): boolean {
    return this.#output.take(node, bytes, this.now()) === 0;
  }
}
