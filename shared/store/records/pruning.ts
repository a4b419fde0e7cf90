import type { Forgetting, LeftBehind, PruningInputs } from "../../protocol/ledger.ts";
import type { LeftBehindPart, PartId, PruningParts } from "../../protocol/run.ts";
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
  { departure, forgotten }: Partial<NodeRecord>,
  takesBack: string | undefined,
): PruningParts {
  return { spared: takesBack === undefined ? undefined : departure?.leftBehind, forgotten };
}

export async function readPruningInputs(
  content: ContentStore,
  node: string,
  { spared, forgotten }: PruningParts,
  takesBack: string | undefined,
): Promise<PruningInputs> {
  return {
    takesBack,
    spared:
      spared === undefined
        ? undefined
        : (await readLeftBehind(content, node, spared)).map(({ thing }) => thing),
    forgotten: forgotten === undefined ? undefined : await readPart<Forgetting[]>(content, node, forgotten),
  };
}
