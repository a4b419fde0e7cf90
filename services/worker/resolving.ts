import type { Catalog, Program, WithPeers } from "../../shared/pipeline/evaluation.ts";
import { withinCapabilities } from "../../shared/pipeline/needs.ts";
import { fleetInputs, type RecordedInputs } from "../../shared/pipeline/replay.ts";
import type { Outcome } from "../../shared/protocol/diagnostic.ts";
import {
  type Peer,
  type PeerAnswers,
  type PeerQuery,
  peerQueryKey,
} from "../../shared/protocol/nodes/peers.ts";

export type FindPeers = (query: PeerQuery) => Promise<readonly Peer[]>;

export interface ResolvedNode {
  readonly catalog: Outcome<Catalog>;
  /** What `nodes()` was told, which belongs to the evaluation's inputs. */
  readonly peers: PeerAnswers;
}

/** Resolves a policy for one node and its agent, looking up other nodes as it asks for them. */
export async function resolveForNode(
  program: Outcome<Program>,
  node: Omit<RecordedInputs, "peers">,
  findPeers: FindPeers,
): Promise<ResolvedNode> {
  if (!program.ok) return { catalog: program, peers: {} };
  const { outcome, peers } = await answeringPeers(findPeers, (peers) =>
    program.value.resolve(fleetInputs({ ...node, peers })),
  );
  return { catalog: withinCapabilities(outcome, node.snapshot), peers };
}

/** Evaluates again with each round of answers, until no more are needed. */
export async function answeringPeers<T>(
  findPeers: FindPeers,
  evaluate: (peers: PeerAnswers) => WithPeers<T>,
): Promise<{ outcome: Outcome<T>; peers: PeerAnswers }> {
  const peers: Record<string, readonly Peer[]> = {};
  for (;;) {
    const outcome = evaluate(peers);
    if (!("needsPeers" in outcome)) return { outcome, peers };
    for (const query of outcome.needsPeers) peers[peerQueryKey(query)] = await findPeers(query);
  }
}
