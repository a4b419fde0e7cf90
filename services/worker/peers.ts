import { LRUCache } from "lru-cache";
import type { Configuration } from "../../shared/protocol/nodes/configuration.ts";
import { peerOf } from "../../shared/protocol/nodes/peer-facts.ts";
import { type Peer, type PeerQuery, peerQueryKey } from "../../shared/protocol/nodes/peers.ts";
import { matchesSelector, parseSelector } from "../../shared/protocol/nodes/selector.ts";
import { mapConcurrently } from "../../shared/service/concurrency.ts";
import { liveConfigurations, LiveView } from "../../shared/store/live-view.ts";
import { latestFacts } from "../../shared/store/records/selection.ts";
import { isMomentary } from "../../shared/store/records/snapshots.ts";
import type { Store } from "../../shared/store/store.ts";
import type { FindPeers } from "./resolving.ts";

const KEPT_QUERIES = 256;

/** Answers calls of `nodes()`. While no node changes, asking again costs one Redis command, however large the fleet. */
export function peerFinder(store: Store): FindPeers {
  const fleet = liveConfigurations(store);
  const views = new LRUCache<string, LiveView<Peer>>({ max: KEPT_QUERIES });
  return async (query) => {
    const derive = async (names?: ReadonlySet<string>): Promise<Peer[]> => {
      const nodes = await fleet.current();
      return peersAmong(store, names ? nodes.filter(({ name }) => names.has(name)) : nodes, query);
    };
    if (query.facts.some(isMomentary)) return derive();
    const key = peerQueryKey(query);
    const view = views.get(key) ?? new LiveView(store, derive);
    views.set(key, view);
    return view.current();
  };
}

/** Nodes that have never sent facts are left out. */
async function peersAmong(store: Store, nodes: readonly Configuration[], query: PeerQuery): Promise<Peer[]> {
  const selector = parseSelector(query.selector);
  const selected = nodes.filter((configuration) => matchesSelector(selector, configuration));
  const peers = await mapConcurrently(selected, 64, async (configuration) => {
    const facts = await latestFacts(store, configuration.name);
    return facts ? [peerOf(configuration, facts, query)] : [];
  });
  return peers.flat();
}
