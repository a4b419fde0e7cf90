import type { NodeInputs } from "../../../shared/pipeline/evaluation.ts";
import { tagsOf } from "../../../shared/protocol/configuration.ts";
import { isJsonObject, type JsonObject, ownValue } from "../../../shared/protocol/json.ts";
import { type Peer, type PeerQuery, peerQueryKey } from "../../../shared/protocol/peers.ts";
import { matchesSelector, parseSelector } from "../../../shared/protocol/selector.ts";

/** On one machine the fleet is that machine. */
export function withLocalPeers(inputs: NodeInputs, queries: readonly PeerQuery[]): NodeInputs {
  const answers = queries.map((query) => [peerQueryKey(query), answer(query, inputs)] as const);
  return { ...inputs, peers: { ...inputs.peers, ...Object.fromEntries(answers) } };
}

function answer(query: PeerQuery, { configuration, facts }: NodeInputs): Peer[] {
  if (!matchesSelector(parseSelector(query.selector), configuration)) return [];
  const paths = query.facts.map((path) => path.split("."));
  return [{ name: configuration.name, tags: tagsOf(configuration), facts: pick(facts, paths) }];
}

function pick(facts: JsonObject, paths: readonly (readonly string[])[]): JsonObject {
  const picked = [...new Set(paths.map(([key = ""]) => key))].flatMap((key) => {
    const value = ownValue(facts, key);
    const below = paths.filter(([first]) => first === key).map((path) => path.slice(1));
    if (value !== undefined && below.some((path) => path.length === 0)) return [[key, value] as const];
    return isJsonObject(value) ? [[key, pick(value, below)] as const] : [];
  });
  return Object.fromEntries(picked);
}
