import type { Configuration } from "../../../shared/protocol/configuration.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import type { PartId } from "../../../shared/protocol/run.ts";
import type { Snapshot } from "../../../shared/protocol/snapshot.ts";
import { CONFIGURATIONS, type NodeRecord, NODES } from "../../../shared/store/nodes.ts";
import { MissingPartError } from "../../../shared/store/parts.ts";
import { readSnapshot } from "../../../shared/store/snapshots.ts";
import type { Store } from "../../../shared/store/store.ts";

/** What is stored of a node that has been observed. */
export interface KnownNode {
  readonly configuration: Configuration;
  readonly snapshot: Snapshot;
  readonly snapshotAt: number;
  /** The revision whose secrets the snapshot's sealed probes were answered with. */
  readonly observedFor?: Hash;
  /** The declarations of its last plan. */
  readonly managed?: PartId;
}

export interface StoredNode {
  readonly name: string;
  /** Gives nothing for a node that has no snapshot, or has left the environment. */
  read(): Promise<KnownNode | undefined>;
}

/** Records are read at once, and each snapshot when it is wanted: holding many would burden the garbage collector. */
export async function storedNodes(
  store: Store,
  environment: string,
  names: readonly string[],
): Promise<StoredNode[]> {
  const [configurations, records] = await Promise.all([
    store.getMany(CONFIGURATIONS, names),
    store.getMany(NODES, names),
  ]);
  return names.map((name, at) => ({
    name,
    read: async () => {
      const configuration = configurations[at];
      if (configuration?.chef_environment !== environment) return undefined;
      // A newer snapshot may have replaced this one since the record was read.
      return readKnownNode(store, configuration, records[at])
        .catch(ifMissing(async () => readKnownNode(store, configuration, await store.get(NODES, name))))
        .catch(ifMissing(() => undefined));
    },
  }));
}

async function readKnownNode(
  store: Store,
  configuration: Configuration,
  record: NodeRecord | undefined,
): Promise<KnownNode | undefined> {
  if (record?.snapshot === undefined) return undefined;
  return {
    configuration,
    snapshot: await readSnapshot(store, configuration.name, record.snapshot),
    snapshotAt: record.snapshot.takenAt,
    observedFor: record.snapshot.revision,
    managed: record.probes?.managed,
  };
}

function ifMissing<T>(fallBack: () => T): (error: unknown) => T {
  return (error) => {
    if (error instanceof MissingPartError) return fallBack();
    throw error;
  };
}
