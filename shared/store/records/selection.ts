import type { Configuration } from "../../protocol/nodes/configuration.ts";
import { matchesSelector, readsFacts, type Selector, withoutFacts } from "../../protocol/nodes/selector.ts";
import type { Facts } from "../../protocol/snapshot.ts";
import { mapConcurrently } from "../../service/concurrency.ts";
import { NODES } from "./nodes.ts";
import { MissingPartError } from "./parts.ts";
import { readFactsAndOwed } from "./snapshots.ts";
import type { Store } from "../store.ts";

/** Those of the nodes that a selector matches. Facts are read only if it asks about them. */
export async function selectAmong(
  store: Store,
  nodes: readonly Configuration[],
  selector: Selector,
): Promise<Configuration[]> {
  const known = withoutFacts(selector);
  const candidates = nodes.filter((configuration) => matchesSelector(known, configuration));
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
