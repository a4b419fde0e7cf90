import { LRUCache } from "lru-cache";
import { compare, type DiffSides, type DiffContext, diffText } from "../../../shared/preview/diffs.ts";
import type { StepDiff } from "../../../shared/preview/step-findings.ts";
import { sha256 } from "../../../shared/protocol/hash.ts";
import { NO_DIFF, type NodeDiffs, reportedDiff } from "../../../shared/protocol/node-diffs.ts";
import { LIMITS } from "../../../shared/protocol/limits.ts";
import type { Step } from "../../../shared/protocol/plan.ts";
import type { NodeHistory } from "./history.ts";

/** Where a node's old content may be learnt from. */
export interface DiffSources {
  readonly context: DiffContext;
  readonly history: NodeHistory;
  /** Those that its agent made when the snapshot was taken. */
  readonly reported: NodeDiffs;
}

/** Works out the diffs of a batch's steps. Many nodes have the same two sides, which are compared once. */
export class Differ {
  readonly #texts = new LRUCache<string, { readonly text: string | undefined }>({ max: 1000 });

  async diffOf(step: Step, { context, history, reported }: DiffSources): Promise<StepDiff | undefined> {
    const sides = await bestSides(step, context, history);
    if (sides === undefined) return undefined;
    const { path, basis } = sides;
    const seen = basis === "exact" ? undefined : reportedDiff(reported, step);
    // A node that withholds a diff says less than the revisions do.
    if (seen !== undefined && !seen.startsWith(NO_DIFF)) return { path, basis: "exact", text: seen };
    const text = this.#text(sides);
    return basis === "exact" && text === undefined ? undefined : { path, basis, text };
  }

  #text(sides: DiffSides): string | undefined {
    const { path, before, after } = sides;
    const nameOf = (side: Uint8Array | undefined): string | undefined =>
      side && side.length <= LIMITS.diffedBytes ? sha256(side) : side?.length.toString();
    const key = `${nameOf(before)} ${nameOf(after)} ${path}`;
    const known = this.#texts.get(key) ?? { text: diffText(sides) };
    this.#texts.set(key, known);
    return known.text;
  }
}

/** The first that is exact, or else that with the newest revision which wrote the file. */
async function bestSides(
  step: Step,
  context: DiffContext,
  history: NodeHistory,
): Promise<DiffSides | undefined> {
  let best = compare(step, context, undefined);
  if (!best?.isOpen) return best;
  for await (const earlier of history.catalogs()) {
    const next = compare(step, context, earlier);
    if (!next?.isOpen) return next?.basis === "unknown" && best.before ? best : next;
    if (best.before === undefined) best = next;
  }
  return best;
}
