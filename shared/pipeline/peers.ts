import { peerOf } from "../protocol/nodes/peer-facts.ts";
import { type PeerQuery, peerQueryKey } from "../protocol/nodes/peers.ts";
import { matchesSelector, parseSelector } from "../protocol/nodes/selector.ts";
import type { NodeInputs } from "./evaluation.ts";

/** Answers queries for other nodes without a server: only this one and `others` can match. */
export function withLocalPeers(
  inputs: NodeInputs,
  queries: readonly PeerQuery[],
  others: readonly Pick<NodeInputs, "configuration" | "facts">[] = [],
): NodeInputs {
  const fleet = [inputs, ...others].toSorted((a, b) =>
    a.configuration.name < b.configuration.name ? -1 : 1,
  );
  const answers = queries.map((query) => {
    const selector = parseSelector(query.selector);
    const selected = fleet.filter(({ configuration }) => matchesSelector(selector, configuration));
    return [
      peerQueryKey(query),
      selected.map((node) => peerOf(node.configuration, node.facts, query)),
    ] as const;
  });
  return { ...inputs, peers: { ...inputs.peers, ...Object.fromEntries(answers) } };
}
