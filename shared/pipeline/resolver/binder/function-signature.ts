import { DiagnosticError } from "../../diagnostics/error.ts";
import type { CallNode } from "../../parser/ast.ts";
import type { Arity } from "../functions/table.ts";
import type { Budget } from "../values/budget.ts";
import { conforms, typeViolation } from "../values/types.ts";
import type { Value } from "../values/value.ts";
import type { Definition } from "./definition.ts";

export function arityOf({ syntax: { parameters } }: Definition): Arity {
  const minArguments = parameters.findLastIndex(({ defaultValue }) => defaultValue === undefined) + 1;
  return {
    parameters: parameters.map(({ name }, index) => (index < minArguments ? name.text : `${name.text}?`)),
    minArguments,
    maxArguments: parameters.length,
  };
}

/** Whether an argument fills its parameter: `undef` leaves it to its default, if it has one. Throws if the value is unfit. */
export function fillsParameter(
  { syntax }: Definition,
  call: CallNode,
  index: number,
  value: Value,
  budget: Budget,
): boolean {
  const parameter = syntax.parameters[index];
  if (parameter === undefined || (value === null && parameter.defaultValue !== undefined)) return false;
  const { name, type } = parameter;
  const span = call.arguments[index] ?? call;
  if (type === undefined || conforms(value, type, budget, span)) return true;
  throw typeViolation(`The argument ${name.text} of ${call.name}()`, value, type, budget, span);
}

export function missingReturn({ name, syntax: { body } }: Definition): DiagnosticError {
  const span = { file: body.file, start: body.end - 1, end: body.end };
  const suggestion = "End it with a return, or with fail(). For no value, write return undef.";
  return new DiagnosticError("invalid-definition", `${name}() can end without a return.`, span, {
    suggestion,
  });
}
