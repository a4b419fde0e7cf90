import { HOUR } from "../../../shared/protocol/duration.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import {
  awaySince,
  type ConnectionRecord,
  CONTROLLER_HEARTBEAT_MS,
  CONTROLLERS,
} from "../../../shared/store/records/presence.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Transaction } from "../../../shared/store/transaction.ts";

/** Writes this controller's heartbeat, and tells from the others' heartbeats which nodes are connected. */
export class Presence {
  readonly id: string = newId();
  readonly #store: Store;
  #controllers: ReadonlyMap<string, number> = new Map();
  #heartbeatAt = 0;
  #watchingSince = 0;

  constructor(store: Store) {
    this.#store = store;
  }

  async heartbeat(): Promise<void> {
    const store = this.#store;
    await store.syncClock();
    const now = store.now();
    const controllers = await store.all(CONTROLLERS);
    const transaction = new Transaction().put(CONTROLLERS, this.id, now);
    for (const [id, heartbeatAt] of controllers)
      if (now - heartbeatAt > HOUR) transaction.delete(CONTROLLERS, id);
    await store.commit(transaction);
    if (this.#isBehind(now)) this.#watchingSince = now;
    this.#controllers = controllers.set(this.id, now);
    this.#heartbeatAt = now;
  }

  isConnected(connection: ConnectionRecord | undefined): boolean {
    return awaySince(connection, this.#controllers, this.#heartbeatAt) === undefined;
  }

  /**
   * For how long a node is known to have been away. Time in which this controller was down, frozen or
   * without Redis does not count: the node had no chance to return.
   */
  awayMs(connection: ConnectionRecord | undefined): number {
    const now = this.#store.now();
    const since = awaySince(connection, this.#controllers, this.#heartbeatAt);
    return since === undefined || this.#isBehind(now) ? 0 : now - Math.max(since, this.#watchingSince);
  }

  #isBehind(now: number): boolean {
    return now - this.#heartbeatAt > 3 * CONTROLLER_HEARTBEAT_MS;
  }
}
