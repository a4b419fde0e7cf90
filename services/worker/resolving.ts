import type { Catalog, Program } from "../../shared/pipeline/evaluation.ts";
import { withinCapabilities } from "../../shared/pipeline/needs.ts";
import { fleetInputs } from "../../shared/pipeline/replay.ts";
import type { Outcome } from "../../shared/protocol/diagnostic.ts";
import type { Configuration } from "../../shared/protocol/nodes/configuration.ts";
import {
  type Peer,
  type PeerAnswers,
  type PeerQuery,
  peerQueryKey,
} from "../../shared/protocol/nodes/peers.ts";
import type { Snapshot } from "../../shared/protocol/snapshot.ts";

export type FindPeers = (query: PeerQuery) => Promise<readonly Peer[]>;

export interface ResolvedNode {
  readonly catalog: Outcome<Catalog>;
  /** What `nodes()` was told, which belongs to the evaluation's inputs. */
  readonly peers: PeerAnswers;
}

/** Resolves a policy for one node and its agent, looking up other nodes as it asks for them. */
export async function resolveForNode(
  program: Outcome<Program>,
  { configuration, snapshot }: { readonly configuration: Configuration; readonly snapshot: Snapshot },
  findPeers: FindPeers,
): Promise<ResolvedNode> {
  if (!program.ok) return { catalog: program, peers: {} };
  const peers: Record<string, readonly Peer[]> = {};
  for (;;) {
    const resolution = program.value.resolve(fleetInputs({ configuration, snapshot, peers }));
    if (!("needsPeers" in resolution)) return { catalog: withinCapabilities(resolution, snapshot), peers };
    for (const query of resolution.needsPeers) peers[peerQueryKey(query)] = await findPeers(query);
  }
}
