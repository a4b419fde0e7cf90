import type { Catalog } from "../../../shared/pipeline/evaluation.ts";
import {
  declarationsIn,
  isStandard,
  leftBehindBesides,
  unrecordedAmong,
} from "../../../shared/preview/dropped.ts";
import { deletedDeclarations, deletionsIn } from "../../../shared/preview/leftovers.ts";
import { massRemovalIn } from "../../../shared/preview/mass-removal.ts";
import type { PreviewedThing } from "../../../shared/protocol/api/preview-sections.ts";
import type { PreviewNode } from "../../../shared/protocol/api/previews.ts";
import type { Plan, Step } from "../../../shared/protocol/plan.ts";
import { isSameList } from "../../../shared/store/records/part-cache.ts";
import { readLedger, readLeftBehind } from "../../../shared/store/records/pruning.ts";
import type { NodeHistory } from "./history.ts";
import type { KnownNode, PreviewSources } from "./inputs.ts";

const FINAL = "it was left behind earlier, so no rollback brings it back";

type NodeWithHistory = KnownNode & { readonly history: NodeHistory };

/** What becomes of all that a node has and a policy lacks. */
export interface DroppedFindings extends Pick<PreviewNode, "massRemoval"> {
  /** The declarations that are left as they are. */
  readonly unmanaged: readonly string[];
  readonly leftBehind: readonly PreviewedThing[];
}

export async function findDropped(
  sources: PreviewSources,
  node: NodeWithHistory,
  catalog: Catalog,
  { leftBehind = [] }: Plan,
  expected: readonly Step[],
): Promise<DroppedFindings> {
  const { given, dropped } = await compareDeclarations(sources, node, catalog);
  const staying = await withoutReleased(sources, node, notTakenBack(node, catalog, dropped));
  const unmanaged = await withoutDeleted(node.history, staying, expected);
  const removes = expected.some(({ removal }) => removal);
  const kept = removes ? given.filter(isStandard).length - dropped.filter(isStandard).length : 0;
  return {
    unmanaged,
    leftBehind: leftBehindBesides(unmanaged, leftBehind, dropped),
    massRemoval: massRemovalIn(expected, node.snapshot.ledger, kept),
  };
}

/** Marks the removals of what the node's own revision does not declare either, which no rollback makes again. */
export async function withFinalRemovals(
  { content }: PreviewSources,
  { configuration, record, pruning }: KnownNode,
  plan: Plan,
): Promise<Plan> {
  if (
    pruning.takesBack !== undefined ||
    !plan.stages.some(({ steps }) => steps.some(({ removal }) => removal))
  )
    return plan;
  const listed = await readLeftBehind(content, configuration.name, record.leftBehind?.part);
  // One that is pending is of a run that failed, whose rollback goes to a revision that may have it.
  const older = new Set(listed.flatMap(({ thing, reason }) => (reason === "pending" ? [] : thing)));
  const marked = (step: Step): Step =>
    step.removal && (record.revision === undefined || older.has(step.removal.thing))
      ? { ...step, irreversible: FINAL }
      : step;
  return { ...plan, stages: plan.stages.map(({ steps }) => ({ steps: steps.map(marked) })) };
}

/** The declarations that the node was given, and those of them that the policy drops. */
async function compareDeclarations(
  { partCache }: PreviewSources,
  { configuration, record, history }: NodeWithHistory,
  catalog: Catalog,
): Promise<Record<"given" | "dropped", readonly string[]>> {
  const parts = new Set([record.probes?.managed, ...(await history.moves()).map((move) => move.managed)]);
  const lists = await Promise.all(
    [...parts].flatMap((part) => (part ? [partCache.read<string[]>(configuration.name, part)] : [])),
  );
  const managed = catalog.managed();
  if (lists.every((list) => isSameList(managed, list))) return { given: lists[0] ?? [], dropped: [] };
  const [given, kept] = [[...new Set(lists.flat())], new Set(managed)];
  return { given, dropped: given.filter((declaration) => !kept.has(declaration)) };
}

function notTakenBack(
  { snapshot: { ledger }, departure, pruning }: KnownNode,
  { prunes }: Catalog,
  dropped: readonly string[],
): readonly string[] {
  if (!prunes || ledger === undefined) return dropped;
  // What such a ledger lacks was never changed, so a rollback has nothing to undo there.
  const isComplete = pruning.takesBack !== undefined && departure?.keptLedger && !ledger.lost;
  return isComplete ? [] : unrecordedAmong(dropped, ledger);
}

/** Leaves out those that the ledger had at an earlier move, and has since taken back or been told to forget. */
async function withoutReleased(
  { content }: PreviewSources,
  { configuration, snapshot: { ledger }, history }: NodeWithHistory,
  dropped: readonly string[],
): Promise<readonly string[]> {
  if (dropped.length === 0 || ledger === undefined || ledger.lost !== undefined) return dropped;
  const parts = new Set((await history.moves()).map((move) => move.ledger));
  const earlier = await Promise.all([...parts].map((part) => readLedger(content, configuration.name, part)));
  if (earlier.length === 0) return dropped;
  const [had, has] = [
    declarationsIn(earlier.flatMap(({ entries }) => entries)),
    declarationsIn(ledger.entries),
  ];
  return dropped.filter((declaration) => has.has(declaration) || !had.has(declaration));
}

async function withoutDeleted(
  history: NodeHistory,
  dropped: readonly string[],
  steps: readonly Step[],
): Promise<readonly string[]> {
  const deletions = dropped.length > 0 ? deletionsIn(steps) : [];
  if (deletions.length === 0) return dropped;
  const rest = new Set(dropped);
  for await (const { execs } of history.excerpts({ declarations: new Set(dropped) }))
    for (const declaration of deletedDeclarations(execs.values(), deletions)) rest.delete(declaration);
  return [...rest];
}
