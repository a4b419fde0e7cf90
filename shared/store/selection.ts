import type { Configuration } from "../protocol/configuration.ts";
import { matchesSelector, readsFacts, type Selector, withoutFacts } from "../protocol/selector.ts";
import type { Facts } from "../protocol/snapshot.ts";
import { mapConcurrently } from "../service/concurrency.ts";
import { CONFIGURATIONS, NODES } from "./nodes.ts";
import { MissingPartError } from "./parts.ts";
import { readFactsAndOwed } from "./snapshots.ts";
import type { Store } from "./store.ts";

/** The nodes that a selector matches, sorted by name. Facts are read only if it asks about them. */
export async function selectNodes(store: Store, selector: Selector): Promise<Configuration[]> {
  const known = withoutFacts(selector);
  const candidates = [...(await store.all(CONFIGURATIONS)).values()]
    .filter((configuration) => matchesSelector(known, configuration))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return matchingFacts(store, selector, candidates);
}

/** Those of the candidates that also meet what a selector asks of facts. */
export async function matchingFacts(
  store: Store,
  selector: Selector,
  candidates: Configuration[],
): Promise<Configuration[]> {
  if (!readsFacts(selector)) return candidates;
  const matches = await mapConcurrently(candidates, 64, async (configuration) =>
    matchesSelector(selector, configuration, await latestFacts(store, configuration.name)),
  );
  return candidates.filter((_, index) => matches[index]);
}

export async function latestFacts(store: Store, node: string): Promise<Facts | undefined> {
  let snapshot = (await store.get(NODES, node))?.snapshot;
  while (snapshot !== undefined) {
    try {
      return (await readFactsAndOwed(store, node, snapshot)).facts;
    } catch (error) {
      if (!(error instanceof MissingPartError)) throw error;
      // Retention may collect a snapshot as soon as the record names a newer one.
      const newer = (await store.get(NODES, node))?.snapshot;
      if (newer?.facts === snapshot.facts && newer.moment === snapshot.moment) throw error;
      snapshot = newer;
    }
  }
  return undefined;
}
