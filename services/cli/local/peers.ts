import type { NodeInputs } from "../../../shared/pipeline/evaluation.ts";
import { peerOf } from "../../../shared/protocol/nodes/peer-facts.ts";
import { type Peer, type PeerQuery, peerQueryKey } from "../../../shared/protocol/nodes/peers.ts";
import { matchesSelector, parseSelector } from "../../../shared/protocol/nodes/selector.ts";

/** Answers queries for other nodes without a server: the only node that can match is this one. */
export function withLocalPeers(inputs: NodeInputs, queries: readonly PeerQuery[]): NodeInputs {
  const answers = queries.map((query) => [peerQueryKey(query), answer(query, inputs)] as const);
  return { ...inputs, peers: { ...inputs.peers, ...Object.fromEntries(answers) } };
}

function answer(query: PeerQuery, { configuration, facts }: NodeInputs): Peer[] {
  return matchesSelector(parseSelector(query.selector), configuration)
    ? [peerOf(configuration, facts, query)]
    : [];
}
