import type {
  Forgetting,
  LedgerEntry,
  LedgerSummary,
  LeftBehind,
  PruningInputs,
  Thing,
} from "../../protocol/ledger.ts";
import type { LeftBehindPart, PartId, PruningParts, TakeBack } from "../../protocol/run.ts";
import type { ContentStore } from "../content.ts";
import type { Transaction } from "../transaction.ts";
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

/** Those of an evaluation that starts now. */
export function pruningPartsOf(
  { departure, firstLedger, forgotten }: Partial<NodeRecord>,
  takesBack: TakeBack | undefined,
): PruningParts {
  if (takesBack === undefined) return { forgotten };
  if (takesBack.hadNoRevision) return { earlierLedger: firstLedger, forgotten };
  return { earlierLedger: departure?.ledger, spared: departure?.leftBehind, forgotten };
}

export async function readPruningInputs(
  content: ContentStore,
  node: string,
  parts: PruningParts,
  takesBack: TakeBack | undefined,
): Promise<PruningInputs> {
  const { earlierLedger, forgotten } = parts;
  // A node that has yet to show its ledger has not been given anything that is in it.
  const isUnseen = takesBack?.hadNoRevision && earlierLedger === undefined;
  return {
    takesBack: isUnseen ? undefined : takesBack?.name,
    spared: takesBack && (await readSpared(content, node, parts, takesBack)),
    forgotten: forgotten === undefined ? undefined : await readPart<Forgetting[]>(content, node, forgotten),
  };
}

/** What a node had before a rollout, and no revision declared then. */
export async function readSpared(
  content: ContentStore,
  node: string,
  { spared, earlierLedger }: PruningParts,
  { hadNoRevision }: TakeBack,
): Promise<Thing[]> {
  const all = await (hadNoRevision
    ? readLedgerEntries(content, node, earlierLedger)
    : readLeftBehind(content, node, spared));
  return all.map(({ thing }) => thing);
}

export async function readLedgerEntries(
  content: ContentStore,
  node: string,
  part: PartId | undefined,
): Promise<readonly LedgerEntry[]> {
  return part === undefined ? [] : (await readPart<LedgerSummary>(content, node, part)).entries;
}
