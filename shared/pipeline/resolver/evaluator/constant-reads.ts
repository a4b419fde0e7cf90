import type { Span } from "../../diagnostics/span.ts";
import type { Definition } from "../binder/definition.ts";
import type { NodeRead } from "../functions/inputs.ts";
import { MAX_WORK } from "./define-cache.ts";
import type { Recorder } from "./recorder.ts";

/** What a constant learnt of the node. It is evaluated once, but each define that reads it depends on all of that. */
export interface ConstantReads {
  readonly reads: readonly NodeRead[];
  readonly cacheable: boolean;
}

export function readsOfConstant({ reads, discarded }: Recorder, work: number): ConstantReads {
  const distinct = new Map(reads.map((read) => [JSON.stringify(read.question), read]));
  return { reads: [...distinct.values()], cacheable: !discarded && work <= MAX_WORK };
}

/**
 * Notes that the body which is being recorded has read a constant, at the cost of `work`. That is no part of the
 * expansion: on another node something else may read the constant first, so a repetition reads it again.
 */
export function noteConstant(
  recorder: Recorder,
  definition: Definition,
  use: Span,
  { reads, cacheable }: ConstantReads,
  work: number,
): void {
  recorder.innerWork += work;
  if (!cacheable) return recorder.discard();
  recorder.constants ??= new Set();
  if (recorder.constants.has(definition)) return;
  recorder.constants.add(definition);
  recorder.effects.push({ kind: "constant", definition, use });
  for (const read of reads) recorder.reads.push(read);
}
