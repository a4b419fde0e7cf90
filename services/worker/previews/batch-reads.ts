import type { Hash } from "../../../shared/protocol/hash.ts";
import { peerQueryKey } from "../../../shared/protocol/nodes/peers.ts";
import { type Revision, REVISIONS } from "../../../shared/store/records/revisions.ts";
import { type Rollout, ROLLOUTS } from "../../../shared/store/records/rollouts.ts";
import { withinReach } from "../peer-reach.ts";
import type { FindPeers } from "../resolving.ts";
import type { PreviewSources } from "./inputs.ts";

/** Reads once what the nodes of a batch have in common. */
export class BatchReads {
  readonly #reads = new Map<string, Promise<unknown>>();

  constructor(private readonly sources: PreviewSources) {}

  async revision(id: Hash | undefined): Promise<Revision | undefined> {
    return id === undefined
      ? undefined
      : this.#once(`revision ${id}`, () => this.sources.store.get(REVISIONS, id));
  }

  rollout(id: string): Promise<Rollout | undefined> {
    return this.#once(`rollout ${id}`, () => this.sources.store.get(ROLLOUTS, id));
  }

  peersWithin(reach: Revision["reach"]): FindPeers {
    return withinReach(
      (query) => this.#once(`peers ${peerQueryKey(query)}`, () => this.sources.findPeers(query)),
      reach,
    );
  }

  #once<T>(key: string, read: () => Promise<T>): Promise<T> {
    if (!this.#reads.has(key)) this.#reads.set(key, read());
    return this.#reads.get(key) as Promise<T>;
  }
}
