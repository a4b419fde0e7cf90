import { NODE_CHANGES } from "./records/nodes.ts";
import type { RedisStore } from "./redis/redis-store.ts";

/** Computes the items of the named nodes, or of all when no names are given. A node may have none. */
export type Derive<T> = (names?: ReadonlySet<string>) => Promise<T[]>;

/**
 * An in-memory list that is derived from nodes' configurations and stable facts, and is never stale: each read
 * first asks Redis which nodes have changed, and computes only their items again.
 */
export class LiveView<T extends { readonly name: string }> {
  readonly #store: RedisStore;
  readonly #derive: Derive<T>;
  #items: readonly T[] = [];
  /** The last entry of the feed that the items reflect. */
  #cursor: string | undefined;
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<readonly T[]> | undefined;

  constructor(store: RedisStore, derive: Derive<T>) {
    this.#store = store;
    this.#derive = derive;
  }

  /** Sorted by name, with every change that was made before this call. */
  current(): Promise<readonly T[]> {
    // A refresh that has begun may have missed the caller's write, so callers share only one that has not.
    this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      const refresh = this.#refresh();
      this.#running = refresh.catch(() => undefined);
      return refresh;
    });
    return this.#next;
  }

  async #refresh(): Promise<readonly T[]> {
    const { redis } = this.#store;
    const [known, ...changes] =
      this.#cursor === undefined ? [] : await redis.xrange(NODE_CHANGES, this.#cursor, "+");
    // Without its last entry, the feed was trimmed past it or Redis lost writes.
    if (known === undefined || known[0] !== this.#cursor) {
      const [newest] = await redis.xrevrange(NODE_CHANGES, "+", "-", "COUNT", 1);
      this.#keep(await this.#derive(), newest?.[0]);
    } else if (changes.length > 0) {
      const names = new Set(changes.map(([, [, name]]) => name as string));
      const untouched = this.#items.filter(({ name }) => !names.has(name));
      this.#keep([...untouched, ...(await this.#derive(names))], changes.at(-1)?.[0]);
    }
    return this.#items;
  }

  #keep(items: T[], cursor: string | undefined): void {
    this.#items = items.sort((a, b) => (a.name < b.name ? -1 : 1));
    this.#cursor = cursor;
  }
}
