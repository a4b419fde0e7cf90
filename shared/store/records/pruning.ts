import type { Hash } from "../../protocol/hash.ts";
import type { Forgetting, LedgerSummary, LeftBehind, PruningInputs, Thing } from "../../protocol/ledger.ts";
import type { LeftBehindPart, PartId, PruningParts, TakeBack } from "../../protocol/run.ts";
import type { ContentStore } from "../content.ts";
import type { Transaction } from "../transaction.ts";
import { departureBefore } from "./departures.ts";
import type { NodeRecord } from "./nodes.ts";
import { putPart, readPart } from "./parts.ts";

export function putLeftBehind(
  content: ContentStore,
  transaction: Transaction,
  node: string,
  all: readonly LeftBehind[],
): LeftBehindPart | undefined {
  return all.length === 0 ? undefined : { part: putPart(content, transaction, node, all), count: all.length };
}

export async function readLeftBehind(
  content: ContentStore,
  node: string,
  part: PartId | undefined,
): Promise<LeftBehind[]> {
  return part === undefined ? [] : readPart<LeftBehind[]>(content, node, part);
}

/** Those of an evaluation of `revision` that starts now. */
export function pruningPartsOf(
  node: Partial<NodeRecord>,
  takesBack: TakeBack | undefined,
  revision: Hash | undefined,
): PruningParts {
  const { firstLedger, forgotten } = node;
  if (takesBack === undefined) return { forgotten };
  const departure = departureBefore(node, takesBack, revision);
  if (takesBack.hadNoRevision || (departure && departure.from === undefined))
    return { earlierLedger: firstLedger, sparesLedger: true, forgotten };
  // Without a departure, anything that is left behind by now may be older than the rollout.
  const spared = departure ? departure.leftBehind : node.leftBehind?.part;
  return { earlierLedger: departure?.ledger, spared, forgotten };
}

export async function readPruningInputs(
  content: ContentStore,
  node: string,
  parts: PruningParts,
  takesBack: TakeBack | undefined,
): Promise<PruningInputs> {
  const { earlierLedger, sparesLedger, forgotten } = parts;
  // A node that has yet to show its ledger has not been given anything that is in it.
  const isUnseen = sparesLedger && earlierLedger === undefined;
  return {
    takesBack: isUnseen ? undefined : takesBack?.name,
    spared: takesBack && (await readSpared(content, node, parts)),
    forgotten: forgotten === undefined ? undefined : await readPart<Forgetting[]>(content, node, forgotten),
  };
}

/** What a node had before a rollout, and no revision declared then. */
export async function readSpared(
  content: ContentStore,
  node: string,
  { spared, earlierLedger, sparesLedger }: PruningParts,
): Promise<Thing[]> {
  const all = await (sparesLedger
    ? readLedger(content, node, earlierLedger).then(({ entries }) => entries)
    : readLeftBehind(content, node, spared));
  return all.map(({ thing }) => thing);
}

export async function readLedger(
  content: ContentStore,
  node: string,
  part: PartId | undefined,
): Promise<LedgerSummary> {
  return part === undefined ? { entries: [] } : readPart<LedgerSummary>(content, node, part);
}
