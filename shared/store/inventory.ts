import type { Configuration } from "../protocol/nodes/configuration.ts";
import { matchesSelector, readsFacts, type Selector, withoutFacts } from "../protocol/nodes/selector.ts";
import type { Facts } from "../protocol/snapshot.ts";
import { mapConcurrently } from "../support/concurrency.ts";
import type { ContentStore } from "./content.ts";
import { type Derive, LiveView } from "./live-view.ts";
import { CONFIGURATIONS, NODES } from "./records/nodes.ts";
import { MissingPartError } from "./records/parts.ts";
import { readFacts } from "./records/snapshots.ts";
import type { RedisStore } from "./redis/redis-store.ts";

/** The fleet's nodes and their newest facts, for selecting among them. */
export class Inventory {
  readonly #configurations: LiveView<Configuration>;

  constructor(
    private readonly store: RedisStore,
    private readonly content: ContentStore,
  ) {
    this.#configurations = this.view(async (names) =>
      names === undefined
        ? [...(await store.all(CONFIGURATIONS)).values()]
        : (await store.getMany(CONFIGURATIONS, [...names])).filter((found) => found !== undefined),
    );
  }

  /** Every node, by name. Only those that changed since the last call are read. */
  nodes(): Promise<readonly Configuration[]> {
    return this.#configurations.current();
  }

  /** Those of the nodes that a selector matches. Facts are read only if it asks about them. */
  async select(nodes: readonly Configuration[], selector: Selector): Promise<Configuration[]> {
    const known = withoutFacts(selector);
    const candidates = nodes.filter((configuration) => matchesSelector(known, configuration));
    if (!readsFacts(selector)) return candidates;
    const matches = await mapConcurrently(candidates, 64, async (configuration) =>
      matchesSelector(selector, configuration, await this.facts(configuration.name)),
    );
    return candidates.filter((_, index) => matches[index]);
  }

  /** Undefined for a node that has never sent any. */
  async facts(node: string): Promise<Facts | undefined> {
    let snapshot = (await this.store.get(NODES, node))?.snapshot;
    while (snapshot !== undefined) {
      try {
        return (await readFacts(this.content, node, snapshot)).facts;
      } catch (error) {
        if (!(error instanceof MissingPartError)) throw error;
        // Retention may delete a snapshot as soon as the record names a newer one.
        const newer = (await this.store.get(NODES, node))?.snapshot;
        if (newer?.facts === snapshot.facts && newer.moment === snapshot.moment) throw error;
        snapshot = newer;
      }
    }
    return undefined;
  }

  view<T extends { readonly name: string }>(derive: Derive<T>): LiveView<T> {
    return new LiveView(this.store, derive);
  }
}
