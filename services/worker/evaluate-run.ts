import type { Catalog } from "../../shared/pipeline/evaluation.ts";
import { isStandard } from "../../shared/preview/dropped.ts";
import { massRemovalIn } from "../../shared/preview/mass-removal.ts";
import { capabilitiesOf } from "../../shared/protocol/capabilities.ts";
import { isBlobReference } from "../../shared/protocol/content.ts";
import type { Diagnostic } from "../../shared/protocol/diagnostic.ts";
import { stepsToDiff } from "../../shared/protocol/node-diffs.ts";
import type { Configuration } from "../../shared/protocol/nodes/configuration.ts";
import type { PeerAnswers } from "../../shared/protocol/nodes/peers.ts";
import type { Plan } from "../../shared/protocol/plan.ts";
import type { ProbeKey } from "../../shared/protocol/probe.ts";
import type { Evaluation, PartId, PlannedEvaluation, ProbeSet, Run } from "../../shared/protocol/run.ts";
import { kindOf } from "../../shared/protocol/run-kinds.ts";
import type { Snapshot } from "../../shared/protocol/snapshot.ts";
import { stagesToExecute } from "../../shared/protocol/stage-progress.ts";
import { partsOf } from "../../shared/store/content.ts";
import { putPart, readPart } from "../../shared/store/records/parts.ts";
import { putLeftBehind, readPruningInputs } from "../../shared/store/records/pruning.ts";
import { readSnapshot } from "../../shared/store/records/snapshots.ts";
import type { Transaction } from "../../shared/store/transaction.ts";
import { withinReach } from "./peer-reach.ts";
import { resolveForNode } from "./resolving.ts";
import type { EvaluationSources } from "./sources.ts";

/** Evaluates a run from its pinned inputs. The parts that the outcome names go into the transaction. */
export async function evaluateRun(
  sources: EvaluationSources,
  transaction: Transaction,
  run: Run,
): Promise<Evaluation> {
  const { content, partCache, programs, findPeers } = sources;
  if (!run.revision || !run.configuration || !run.snapshot) throw new Error(`Run ${run.id} lacks an input.`);
  const [{ program, fileHashes, reach }, configuration, snapshot, pruning] = await Promise.all([
    programs(run.revision),
    readPart<Configuration>(content, run.node, run.configuration),
    readSnapshot(content, run.node, run.snapshot, partCache),
    readPruningInputs(content, run.node, run, run.task.takesBack),
  ]);
  const { catalog, peers } = await resolveForNode(
    program,
    { configuration, snapshot, pruning },
    withinReach(findPeers, reach),
  );
  const writer = new PartWriter(sources, transaction, run, peers);
  if (!catalog.ok) return writer.rejected(catalog.diagnostics);
  const probes = catalog.value.probesFor(snapshot.ledger);
  if (!isObserved(run, probes, snapshot)) {
    return {
      kind: "needs-probes",
      probes: writer.probeSet(probesToAsk(run, probes, snapshot), catalog.value),
    };
  }

  const planned = catalog.value.plan(snapshot);
  if (!planned.ok) return writer.rejected(planned.diagnostics);
  const { plan, blobs } = planned.value;
  const { executesPlan } = kindOf(run);
  const diffed = !executesPlan && capabilitiesOf(snapshot).messages.includes("diff") ? stepsToDiff(plan) : [];
  const diffedBlobs = new Set(diffed.map(({ stdin }) => isBlobReference(stdin) && stdin.$blob));
  const generated = [...blobs].filter(
    ([hash]) => (executesPlan || diffedBlobs.has(hash)) && !fileHashes.has(hash),
  );
  for (const [hash, bytes] of generated) content.put(transaction, partsOf(run.node), hash, bytes);
  return {
    kind: "planned",
    plan: writer.part(plan),
    stages: stagesToExecute(plan),
    steps: plan.stages.reduce((count, stage) => count + stage.steps.length, 0),
    probes: writer.probeSet(probes, catalog.value),
    parameters: writer.part(catalog.value.parameters),
    blobs: generated.map(([hash]) => hash),
    ...writer.optionalParts([...catalog.diagnostics, ...planned.diagnostics]),
    isVerifiable: true,
    needsDiffs: diffed.length > 0 || undefined,
    amendsLedger: (executesPlan && plan.amendments !== undefined) || undefined,
    leftBehind: putLeftBehind(content, transaction, run.node, catalog.value.leftBehind(snapshot)),
    ...removalsIn(plan, catalog.value, snapshot),
  };
}

/** All that is declared counts as staying, so a run finds no mass removal where its preview found none. */
function removalsIn(
  plan: Plan,
  catalog: Catalog,
  { ledger }: Snapshot,
): Pick<PlannedEvaluation, "removals" | "massRemoval"> {
  const removals = plan.stages.flatMap(({ steps }) => steps.filter(({ removal }) => removal));
  if (removals.length === 0) return {};
  const declared = catalog.managed().filter(isStandard).length;
  return { removals: removals.length, massRemoval: massRemovalIn(removals, ledger, declared) };
}

function isObserved(run: Run, probes: readonly ProbeKey[], { observations }: Snapshot): boolean {
  // The first round may have gone out without the secret that a sealed probe needs.
  const lackedSecret = (probe: ProbeKey): boolean =>
    run.round === 1 && probe.startsWith("sealed=") && observations.get(probe)?.error !== undefined;
  return probes.every((probe) => observations.has(probe) && !lackedSecret(probe));
}

/** A dry run of another revision keeps the assigned one's probes in the snapshot, for later previews. */
function probesToAsk(run: Run, probes: readonly ProbeKey[], { observations }: Snapshot): readonly ProbeKey[] {
  const isTrial = !kindOf(run).convergesNode && run.revision !== run.previousRevision;
  return isTrial ? [...new Set([...observations.keys(), ...probes])] : probes;
}

/** Stores the parts of one evaluation. */
class PartWriter {
  constructor(
    private readonly sources: EvaluationSources,
    private readonly transaction: Transaction,
    private readonly run: Run,
    private readonly peers: PeerAnswers,
  ) {}

  part(value: unknown): PartId {
    return putPart(this.sources.content, this.transaction, this.run.node, value);
  }

  probeSet(probes: readonly ProbeKey[], catalog: Catalog): ProbeSet {
    const { transaction, run } = this;
    const { partCache } = this.sources;
    return {
      part: partCache.putList(transaction, run.node, probes, run.snapshot?.probes),
      secrets: catalog.secrets,
      managed: partCache.putList(transaction, run.node, catalog.managed(), run.probes?.managed),
    };
  }

  optionalParts(diagnostics: readonly Diagnostic[]): { peers?: PartId; diagnostics?: PartId } {
    return {
      peers: Object.keys(this.peers).length > 0 ? this.part(this.peers) : undefined,
      diagnostics: diagnostics.length > 0 ? this.part(diagnostics) : undefined,
    };
  }

  rejected(diagnostics: readonly Diagnostic[]): Evaluation {
    const { place, message = "" } = diagnostics.find(({ severity }) => severity === "error") ?? {};
    const reason = `${place ? `${place.file}:${place.line}:${place.column}: ` : ""}${message.slice(0, 500)}`;
    return { kind: "rejected", reason, ...this.optionalParts(diagnostics) };
  }
}
