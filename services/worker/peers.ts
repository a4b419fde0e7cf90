import { LRUCache } from "lru-cache";
import type { Configuration } from "../../shared/protocol/nodes/configuration.ts";
import { peerOf } from "../../shared/protocol/nodes/peer-facts.ts";
import { type Peer, type PeerQuery, peerQueryKey } from "../../shared/protocol/nodes/peers.ts";
import { matchesSelector, parseSelector } from "../../shared/protocol/nodes/selector.ts";
import { mapConcurrently } from "../../shared/support/concurrency.ts";
import type { Inventory } from "../../shared/store/inventory.ts";
import { LiveView } from "../../shared/store/live-view.ts";
import { isVolatile } from "../../shared/store/records/snapshots.ts";
import type { FindPeers } from "./resolving.ts";

const KEPT_QUERIES = 256;

/** Answers calls of `nodes()`. While no node changes, asking again costs one Redis command, however large the fleet. */
export function peerFinder(inventory: Inventory): FindPeers {
  const views = new LRUCache<string, LiveView<Peer>>({ max: KEPT_QUERIES });
  return async (query) => {
    const derive = async (names?: ReadonlySet<string>): Promise<Peer[]> => {
      const nodes = await inventory.nodes();
      return peersAmong(inventory, names ? nodes.filter(({ name }) => names.has(name)) : nodes, query);
    };
    if (query.facts.some(isVolatile)) return derive();
    const key = peerQueryKey(query);
    const view = views.get(key) ?? inventory.view(derive);
    views.set(key, view);
    return view.current();
  };
}

/** Nodes that have never sent facts are left out. */
async function peersAmong(
  inventory: Inventory,
  nodes: readonly Configuration[],
  query: PeerQuery,
): Promise<Peer[]> {
  const selector = parseSelector(query.selector);
  const selected = nodes.filter((configuration) => matchesSelector(selector, configuration));
  const peers = await mapConcurrently(selected, 64, async (configuration) => {
    const facts = await inventory.facts(configuration.name);
    return facts ? [peerOf(configuration, facts, query)] : [];
  });
  return peers.flat();
}
