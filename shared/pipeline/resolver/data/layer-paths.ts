import { DiagnosticError, type RawDiagnostic } from "../../diagnostics/error.ts";
import { quoted } from "../../diagnostics/wording.ts";
import type { Inputs } from "../functions/inputs.ts";
import type { Budget } from "../values/budget.ts";
import { describeValue } from "../values/mismatch.ts";
import { scalarText } from "../values/text.ts";
import { isArray, isMap, type Value } from "../values/value.ts";
import { type Layer, type LayerVariable, ownerOf } from "./layer.ts";

const PATH_WORK = 20;

export interface PathContext extends Pick<Inputs, "facts" | "configuration"> {
  readonly budget: Budget;
  warn(warning: RawDiagnostic): void;
}

/** The paths that a layer names for a node: none if a variable is not set, and one for each member of an array. */
export function pathsOf(layer: Layer, layers: readonly Layer[], context: PathContext): string[] {
  let paths = [""];
  for (const part of layer.parts) {
    const endings = typeof part === "string" ? [part] : namesFor(part, layer, context);
    context.budget.spend(paths.length * endings.length * PATH_WORK, layer.span);
    paths = paths.flatMap((path) => endings.map((ending) => path + ending));
  }
  return paths.filter((path) => {
    const owner = ownerOf(path, layer, layers);
    if (owner !== undefined)
      context.warn(skipped(layer, `the facts lead to ${quoted(path)}, which belongs to ${owner.text}`));
    return owner === undefined;
  });
}

function namesFor(variable: LayerVariable, layer: Layer, context: PathContext): string[] {
  const value = valueOf(variable, context);
  const written = [variable.root, ...variable.keys].join(".");
  return (isArray(value) ? value : [value]).flatMap((member) => {
    if (member === null || member === "") return [];
    const text = scalarText(member);
    if (text === undefined) {
      const message = `${written} cannot name a file, since it is ${describeValue(member)}.`;
      throw new DiagnosticError("type-mismatch", message, layer.span);
    }
    if (!/^\.|\//.test(text)) return text;
    context.warn(skipped(layer, `${written} is ${quoted(text)}, which is no plain name`));
    return [];
  });
}

function valueOf({ root, keys }: LayerVariable, { facts, configuration }: PathContext): Value {
  const [first, ...rest] = keys;
  if (root === "facts") return follow(facts.get(first) ?? null, rest);
  if (first === "name") return configuration.name();
  return first === "environment" ? configuration.environment() : follow(configuration.all(), keys);
}

function follow(start: Value, keys: readonly string[]): Value {
  return keys.reduce((value, key) => (isMap(value) ? (value.get(key) ?? null) : null), start);
}

function skipped({ span }: Layer, reason: string): RawDiagnostic {
  return { code: "invalid-path", message: `This layer is skipped: ${reason}.`, span, details: {} };
}
