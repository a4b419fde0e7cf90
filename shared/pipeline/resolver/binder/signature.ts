import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { didYouMean, listed, quoted } from "../../diagnostics/wording.ts";
import { type Argument, isSpread, RELATIONSHIPS } from "../../parser/ast.ts";
import type { Budget } from "../values/budget.ts";
import { mismatch } from "../values/mismatch.ts";
import { conforms, typeViolation } from "../values/types.ts";
import type { Value } from "../values/value.ts";
import { CLASS_TYPE, type Definition, KEEP, type Parameter } from "./definition.ts";

/** Argument names of other tools, with the name to suggest for each. */
const SYNONYMS: ReadonlyMap<string, string> = new Map([
  ["require", "depends"],
  ["requires", "depends"],
  ["state", "ensure"],
  ["environment", "env"],
  ["tries", "retries"],
  ["src", "source"],
]);

function titleOf({ type, name }: Definition): string {
  return type === CLASS_TYPE ? `The class ${name}` : name;
}

/** The parameter that an argument fills. Throws unless there is one and the value suits it. */
export function parameterFor(
  definition: Definition,
  argument: Argument,
  value: Value,
  budget: Budget,
): Parameter {
  const parameter = definition.parameters.get(argument.key);
  if (parameter === undefined) throw unknownArgument(definition, argument);
  const { type } = parameter;
  if (type === undefined || value === null || conforms(value, type, budget, argument)) return parameter;
  throw typeViolation(`The argument ${argument.key}`, value, type, budget, argument.value);
}

/** Whether an argument fills no parameter, since the language gives it its meaning. Throws if its value is unfit. */
export function isBuiltInArgument(definition: Definition, argument: Argument, value: Value): boolean {
  if (argument.relationship !== undefined) return true;
  if (argument.key !== KEEP || !definition.takesKeep) return false;
  if (value === null || typeof value === "boolean") return true;
  throw mismatch("keep must be true or false", value, argument.value, undefined, "invalid-argument");
}

function unknownArgument(definition: Definition, argument: Argument): DiagnosticError {
  const { key } = argument;
  if (key === "name" || key === "names") {
    return new DiagnosticError(
      "unknown-argument",
      `${key} cannot be passed: it is what stands before the colon.`,
      argument,
    );
  }
  const own = [...definition.parameters.keys()];
  const known = [...own, ...RELATIONSHIPS];
  const synonym = known.find((name) => name === SYNONYMS.get(key));
  const near = synonym === undefined ? didYouMean(key, known, String) : `Did you mean ${synonym}?`;
  const suggestion = near ?? (own.length > 0 ? `It takes ${listed(own, "and")}.` : undefined);
  const message = `${titleOf(definition)} has no argument ${argument.map ? `${quoted(key)}, which is a key of this map` : key}.`;
  return new DiagnosticError("unknown-argument", message, argument, { suggestion });
}

export function missingArgument(
  definition: Definition,
  { name }: Parameter,
  span: Span | undefined,
  hasData = false,
): DiagnosticError {
  const notes = name.file.library ? [] : [{ message: "it has no default", span: name }];
  const key = `${definition.name}.${name.text}`;
  const where = hasData ? `${key} in the data` : `normal.${key} on the node`;
  const suggestion = definition.type === CLASS_TYPE ? `Pass it, or set ${where}.` : undefined;
  const message = `${titleOf(definition)} needs the argument ${name.text}.`;
  return new DiagnosticError("missing-argument", message, span, { notes, suggestion });
}

/** The error for the first argument that is passed twice, if there is one. */
export function repeatedArgument(passed: readonly Argument[]): DiagnosticError | undefined {
  // A fast path that allocates no map: nearly every declaration has a few arguments, all different.
  if (passed.length < 16 && !passed.some(repeatsEarlierKey)) return undefined;
  const seen = new Map<string, Argument>();
  for (const argument of passed) {
    const span = seen.get(argument.key);
    if (span !== undefined && !isSpread(argument)) {
      const notes = [{ message: span.map ? "first passed in this map" : "first passed here", span }];
      const suggestion = (span.map ?? argument.map) && "To let one value win, pass one map from merge().";
      const message = `The argument ${argument.key} is passed twice.`;
      return new DiagnosticError("duplicate-argument", message, argument, { notes, suggestion });
    }
    seen.set(argument.key, argument);
  }
  return undefined;
}

function repeatsEarlierKey({ key }: Argument, index: number, all: readonly Argument[]): boolean {
  for (let earlier = 0; earlier < index; earlier++) if (all[earlier]?.key === key) return true;
  return false;
}
