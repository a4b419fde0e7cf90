import { tagsOf } from "../../shared/protocol/configuration.ts";
import { type Json, type JsonObject, valueAt } from "../../shared/protocol/json.ts";
import { mergePatch } from "../../shared/protocol/node-patch.ts";
import type { Peer, PeerQuery } from "../../shared/protocol/peers.ts";
import { parseSelector } from "../../shared/protocol/selector.ts";
import type { Facts } from "../../shared/protocol/snapshot.ts";
import { mapConcurrently } from "../../shared/service/concurrency.ts";
import { latestFacts, selectNodes } from "../../shared/store/selection.ts";
import type { Store } from "../../shared/store/store.ts";

/** Answers a call of `nodes()`. Nodes that have never sent facts are left out. */
export async function findPeers(store: Store, query: PeerQuery): Promise<Peer[]> {
  const selected = await selectNodes(store, parseSelector(query.selector));
  const peers = await mapConcurrently(selected, 64, async (configuration) => {
    const facts = await latestFacts(store, configuration.name);
    return facts
      ? [{ name: configuration.name, tags: tagsOf(configuration), facts: pick(facts, query.facts) }]
      : [];
  });
  return peers.flat();
}

function pick(facts: Facts, paths: readonly string[]): JsonObject {
  const branch = (path: string): Json =>
    path.split(".").reduceRight<Json>((value, key) => ({ [key]: value }), valueAt(facts, path) ?? null);
  return paths.map(branch).reduce<Json>(mergePatch, {}) as JsonObject;
}
