import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { quoted } from "../../diagnostics/wording.ts";
import { mismatch } from "../values/mismatch.ts";
import { TextBuilder } from "../values/text.ts";
import { isArray, Reference, type TypeIdentity, type Value } from "../values/value.ts";
import { folded } from "./constants.ts";
import type { Evaluate, Frame } from "./frame.ts";

/** A compiled expression, with the span to mark if its value has the wrong type. */
export interface Part {
  readonly evaluate: Evaluate;
  readonly span: Span;
}

export function evaluateAll(items: readonly Evaluate[], frame: Frame): Value[] {
  return items.map((item) => (item.constant === undefined ? item(frame) : item.constant));
}

export function arrayOf(items: readonly Evaluate[]): Evaluate {
  return folded((frame) => evaluateAll(items, frame), items);
}

/** Hot paths use forEach, which is faster than for-of until V8 has optimized them. `mosa apply` ends before that. */
export function textFrom(parts: readonly Part[], whole: Span): Evaluate {
  const join: Evaluate = (frame) => {
    const text = new TextBuilder({ budget: frame.evaluation.budget, span: whole });
    parts.forEach(({ evaluate, span }) => text.add(evaluate(frame), span));
    return text.finish();
  };
  return folded(
    join,
    parts.map(({ evaluate }) => evaluate),
  );
}

interface MapEntry {
  readonly key: Part;
  readonly value: Evaluate;
}

export function mapOf(entries: readonly MapEntry[]): Evaluate {
  const build: Evaluate = (frame) => {
    const map = new Map<string, Value>();
    entries.forEach((entry) => addEntry(map, entry, frame));
    return map;
  };
  return folded(
    withFixedKeys(entries) ?? build,
    entries.flatMap(({ key, value }) => [key.evaluate, value]),
  );
}

export function addEntry(map: Map<string, Value>, entry: MapEntry, frame: Frame): void {
  const { evaluate, span } = entry.key;
  const key = evaluate.constant ?? evaluate(frame);
  if (typeof key !== "string") throw mismatch("A map's key must be a string", key, span);
  const { size } = map;
  map.set(key, entry.value(frame));
  if (map.size === size)
    throw new DiagnosticError("duplicate-key", `The key ${quoted(key)} is given twice.`, span);
}

/** Undefined unless the keys are different constant strings, which need no checking as the map is built. */
function withFixedKeys(entries: readonly MapEntry[]): Evaluate | undefined {
  const fixed = new Map<string, Evaluate>();
  for (const { key, value } of entries)
    if (typeof key.evaluate.constant === "string") fixed.set(key.evaluate.constant, value);
  if (fixed.size < entries.length) return undefined;
  return (frame) => {
    const map = new Map<string, Value>();
    fixed.forEach((value, key) => map.set(key, value.constant === undefined ? value(frame) : value.constant));
    return map;
  };
}

export function referenceTo(type: TypeIdentity, names: Evaluate, span: Span): Evaluate {
  const refer = (name: Value): Reference => {
    if (typeof name !== "string") throw mismatch("A reference's name must be a string", name, span);
    return new Reference(type, name);
  };
  const build: Evaluate = (frame) => {
    const value = names(frame);
    if (!isArray(value)) return refer(value);
    frame.evaluation.budget.spend(value.length * 4, span);
    return value.map(refer);
  };
  return folded(build, [names]);
}
