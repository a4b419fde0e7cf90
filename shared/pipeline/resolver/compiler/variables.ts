import { DiagnosticError, overLimit } from "../../diagnostics/error.ts";
import type { Span } from "../../diagnostics/span.ts";
import { LIMITS } from "../../limits.ts";
import type { Variable, VariableSource, VariableUse } from "../binder/scope.ts";
import { assignedTwice, variableCycle } from "../binder/variable-errors.ts";
import { UnknownValue } from "../values/unknown.ts";
import type { Value } from "../values/value.ts";
import { constant } from "./constants.ts";
import type { CompiledVariables, Evaluate, Frame } from "./frame.ts";

export function compileRead(
  compiled: CompiledVariables,
  { variable, distance }: VariableUse,
  use: Span,
): Evaluate {
  const known = compiled.constants.get(variable);
  if (known !== undefined) return constant(known);
  const { slot } = variable;
  const read: Evaluate = (frame) => {
    const value = frame.slots[slot];
    return value === undefined ? force(compiled, variable, frame, use) : value;
  };
  return distance === 0 ? read : (frame) => read(outerFrame(frame, distance));
}

export function outerFrame(frame: Frame, distance: number): Frame {
  return distance === 0 || frame.outer === undefined ? frame : outerFrame(frame.outer, distance - 1);
}

/** Evaluates a variable that is read before its assignment has been executed, and stores the value. */
export function force(compiled: CompiledVariables, variable: Variable, frame: Frame, use: Span): Value {
  const [{ name }] = variable.sources;
  const { forcing, unknownParameters, budget } = frame.evaluation;
  if (unknownParameters.has(name)) throw new UnknownValue();
  const first = forcing.findIndex((other) => other.frame === frame && other.name === name);
  if (first >= 0) throw variableCycle(forcing.slice(first).map((other) => other.name));
  if (forcing.length >= LIMITS.variableDepth) {
    throw overLimit("Too many variables wait for ones assigned further down", LIMITS.variableDepth, use);
  }
  budget.spend(variable.sources.length + forcing.length, use);
  forcing.push({ frame, name });
  try {
    const evaluate = compiled.sources.get(activeSource(compiled, variable, frame, use).name);
    return (frame.slots[variable.slot] = evaluate?.(frame) ?? null);
  } finally {
    forcing.pop();
  }
}

/** The source that the conditions lead to in this frame. Throws unless there is exactly one. */
export function activeSource(
  { branches }: CompiledVariables,
  { sources }: Variable,
  frame: Frame,
  use: Span,
): VariableSource {
  const [active, again] = sources.filter(({ path }) =>
    path.every(({ statement, branch }) => branches.get(statement)?.(frame) === branch),
  );
  if (active !== undefined && again !== undefined) throw assignedTwice(active.name, again.name);
  if (active !== undefined) return active;
  const notes = sources.map(({ name }) => ({
    message: "assigned here, in a branch that is not taken",
    span: name,
  }));
  throw new DiagnosticError("undefined-variable", `$${sources[0].name.text} is not defined.`, use, { notes });
}
