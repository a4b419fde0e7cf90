import type { PruningInputs } from "../../../shared/protocol/ledger.ts";
import type { NodeDiffs } from "../../../shared/protocol/node-diffs.ts";
import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import type { SnapshotParts } from "../../../shared/protocol/run.ts";
import type { Snapshot } from "../../../shared/protocol/snapshot.ts";
import { departureBefore } from "../../../shared/store/records/departures.ts";
import {
  CONFIGURATIONS,
  type Departure,
  type NodeRecord,
  NODES,
} from "../../../shared/store/records/nodes.ts";
import { MissingPartError, readPart } from "../../../shared/store/records/parts.ts";
import { observingRunId, type Preview } from "../../../shared/store/records/previews.ts";
import { pruningPartsOf, readPruningInputs } from "../../../shared/store/records/pruning.ts";
import { readSnapshot } from "../../../shared/store/records/snapshots.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { EvaluationSources } from "../sources.ts";

export interface PreviewSources extends EvaluationSources {
  readonly store: Store;
  readonly runHistory: Pick<RunHistory, "getMany">;
}

/** What is stored of a node that has been observed. */
export interface KnownNode {
  readonly configuration: Configuration;
  readonly snapshot: Snapshot;
  /** With the parts of that snapshot. */
  readonly record: Partial<NodeRecord> & { readonly snapshot: SnapshotParts };
  readonly diffs: NodeDiffs;
  readonly pruning: PruningInputs;
  /** In the preview of a rollback that takes things back. */
  readonly departure?: Departure;
}

/** In the order of the names, with nothing for a node that has no snapshot or has left the environment. */
export async function readKnownNodes(
  sources: PreviewSources,
  preview: Preview,
  batch: number,
  names: readonly string[],
): Promise<(KnownNode | undefined)[]> {
  const { id, environment, live } = preview;
  const { store, runHistory } = sources;
  const [configurations, records, runs] = await Promise.all([
    store.getMany(CONFIGURATIONS, names),
    store.getMany(NODES, names),
    runHistory.getMany(live ? names.map((_, at) => observingRunId({ preview: id, batch }, at)) : []),
  ]);
  return Promise.all(
    configurations.map(async (configuration, at) => {
      if (configuration?.chef_environment !== environment) return undefined;
      // A later run, such as a scheduled one, may have left the node a snapshot without this policy's probes.
      const snapshot = runs[at]?.snapshot ?? records[at]?.snapshot;
      // Retention may have deleted a snapshot that was replaced since the record was read.
      const readAgain = async (): Promise<KnownNode | undefined> =>
        readKnownNode(sources, configuration, await store.get(NODES, configuration.name), preview);
      return readKnownNode(sources, configuration, { ...records[at], snapshot }, preview)
        .catch(ifMissing(readAgain))
        .catch(ifMissing(() => undefined));
    }),
  );
}

async function readKnownNode(
  { content, partCache }: PreviewSources,
  configuration: Configuration,
  record: Partial<NodeRecord> | undefined,
  { takesBack, revision }: Preview,
): Promise<KnownNode | undefined> {
  if (record?.snapshot === undefined) return undefined;
  const parts = record.snapshot;
  const target = revision ?? record.revision;
  const [snapshot, diffs, pruning] = await Promise.all([
    readSnapshot(content, configuration.name, parts, partCache),
    parts.diffs === undefined ? {} : readPart<NodeDiffs>(content, configuration.name, parts.diffs),
    readPruningInputs(content, configuration.name, pruningPartsOf(record, takesBack, target), takesBack),
  ]);
  const departure = takesBack && departureBefore(record, takesBack, target);
  return { configuration, snapshot, diffs, pruning, departure, record: { ...record, snapshot: parts } };
}

function ifMissing<T>(fallBack: () => T): (error: unknown) => T {
  return (error) => {
    if (error instanceof MissingPartError) return fallBack();
    throw error;
  };
}
