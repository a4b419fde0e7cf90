import { HOUR } from "../../shared/protocol/duration.ts";
import { newId } from "../../shared/protocol/ids.ts";
import {
  awaySince,
  type Connection,
  CONTROLLER_BEAT_MS,
  CONTROLLERS,
} from "../../shared/store/records/presence.ts";
import type { Store } from "../../shared/store/store.ts";
import { Transaction } from "../../shared/store/transaction.ts";

/** Shows the other controllers that this one lives, and knows which of them do. */
export class Presence {
  readonly id: string = newId();
  readonly #store: Store;
  #controllers: ReadonlyMap<string, number> = new Map();
  #beatAt = 0;
  #watchingSince = 0;

  constructor(store: Store) {
    this.#store = store;
  }

  async beat(): Promise<void> {
    const store = this.#store;
    await store.syncClock();
    const now = store.now();
    const controllers = await store.all(CONTROLLERS);
    const transaction = new Transaction().put(CONTROLLERS, this.id, now);
    for (const [id, beatAt] of controllers) if (now - beatAt > HOUR) transaction.delete(CONTROLLERS, id);
    await store.commit(transaction);
    if (this.#isBehind(now)) this.#watchingSince = now;
    this.#controllers = controllers.set(this.id, now);
    this.#beatAt = now;
  }

  isConnected(connection: Connection | undefined): boolean {
    return awaySince(connection, this.#controllers, this.#beatAt) === undefined;
  }

  /**
   * For how long a node is known to have been away. Time in which this controller was down, frozen or
   * without Redis does not count: the node had no chance to return.
   */
  awayMs(connection: Connection | undefined): number {
    const now = this.#store.now();
    const since = awaySince(connection, this.#controllers, this.#beatAt);
    return since === undefined || this.#isBehind(now) ? 0 : now - Math.max(since, this.#watchingSince);
  }

  #isBehind(now: number): boolean {
    return now - this.#beatAt > 3 * CONTROLLER_BEAT_MS;
  }
}
