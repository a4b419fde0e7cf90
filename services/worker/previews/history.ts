import type { Catalog } from "../../../shared/pipeline/evaluation.ts";
import { fleetInputs } from "../../../shared/pipeline/replay.ts";
import type { EarlierCatalog } from "../../../shared/preview/diffs.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import type { PeerAnswers } from "../../../shared/protocol/nodes/peers.ts";
import { plannedOf } from "../../../shared/protocol/run.ts";
import { unsettledMoves } from "../../../shared/store/records/moves.ts";
import type { Move } from "../../../shared/store/records/nodes.ts";
import { MissingPartError, readPart } from "../../../shared/store/records/parts.ts";
import type { Revision } from "../../../shared/store/records/revisions.ts";
import { readFacts } from "../../../shared/store/records/snapshots.ts";
import { resolveForNode } from "../resolving.ts";
import type { BatchReads } from "./batch-reads.ts";
import type { KnownNode, PreviewSources } from "./inputs.ts";

type Lookup = () => Promise<EarlierCatalog | undefined>;

/** What earlier revisions declared for one node. Each is resolved only when it is asked for. */
export class NodeHistory {
  readonly #found: Promise<EarlierCatalog | undefined>[] = [];

  constructor(
    private readonly sources: PreviewSources,
    private readonly reads: BatchReads,
    private readonly node: KnownNode,
  ) {}

  moves(): Promise<readonly Move[]> {
    return unsettledMoves(this.node.record, (id) => this.reads.rollout(id));
  }

  /**
   * The likeliest first: the assigned revision; that of the last run, with the configuration, facts and peers of that
   * time; and those that the node has left without arriving at another.
   */
  async *catalogs(): AsyncGenerator<EarlierCatalog> {
    const lookups: Lookup[] = [
      () => this.#withPresentInputs(this.node.record.revision),
      () => this.#ofLastRun().catch(noneIfMissing),
      ...(await this.moves()).map((move) => () => this.#withPresentInputs(move.from)),
    ];
    for (const [index, lookUp] of lookups.entries()) {
      const catalog = await (this.#found[index] ??= lookUp());
      if (catalog) yield catalog;
    }
  }

  async #withPresentInputs(id: Hash | undefined): Promise<EarlierCatalog | undefined> {
    const revision = await this.reads.revision(id);
    if (id === undefined || revision === undefined) return undefined;
    const { program } = await this.sources.programs(id);
    const { catalog } = await resolveForNode(program, this.node, this.reads.peersWithin(revision.reach));
    return catalog.ok ? earlierCatalog(catalog.value, revision) : undefined;
  }

  async #ofLastRun(): Promise<EarlierCatalog | undefined> {
    const { content, runHistory, programs } = this.sources;
    const { lastRun } = this.node.record;
    const [run] = await runHistory.getMany(lastRun ? [lastRun.id] : []);
    const [planned, revision] = [run && plannedOf(run), await this.reads.revision(run?.revision)];
    if (!run?.revision || !run.configuration || !run.snapshot || !planned || !revision) return undefined;
    const [{ program }, configuration, { facts }, peers] = await Promise.all([
      programs(run.revision),
      readPart<Configuration>(content, run.node, run.configuration),
      readFacts(content, run.node, run.snapshot),
      planned.peers === undefined ? {} : readPart<PeerAnswers>(content, run.node, planned.peers),
    ]);
    if (!program.ok) return undefined;
    const snapshot = { ...this.node.snapshot, facts };
    const catalog = program.value.resolve(fleetInputs({ configuration, snapshot, peers }));
    return "ok" in catalog && catalog.ok ? earlierCatalog(catalog.value, revision) : undefined;
  }
}

function earlierCatalog(catalog: Catalog, { secrets }: Revision): EarlierCatalog {
  return { versions: secrets, execs: catalog.execs() };
}

function noneIfMissing(error: unknown): undefined {
  if (!(error instanceof MissingPartError)) throw error;
  return undefined;
}
