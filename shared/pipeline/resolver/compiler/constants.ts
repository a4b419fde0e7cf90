import { DiagnosticError } from "../../diagnostics/error.ts";
import { Budget } from "../values/budget.ts";
import type { Value } from "../values/value.ts";
import type { Evaluate, Frame } from "./frame.ts";

const MAX_FOLD_WORK = 200;

export function constant(value: Value): Evaluate {
  const evaluate: Evaluate = () => value;
  evaluate.constant = value;
  return evaluate;
}

/** Undefined unless all are constants. */
export function constantsOf(expressions: readonly Evaluate[]): readonly Value[] | undefined {
  const values = expressions.map((each) => each.constant);
  return values.includes(undefined) ? undefined : (values as Value[]);
}

/**
 * Evaluates an expression at compile time if all its operands are constants. One that fails or costs too
 * much is left as it is, so that it affects only the nodes that reach it.
 */
export function folded(evaluate: Evaluate, operands: readonly Evaluate[]): Evaluate {
  if (operands.some((operand) => operand.constant === undefined)) return evaluate;
  try {
    // With constant operands, an operator reads nothing of its frame but the budget.
    return constant(evaluate({ evaluation: { budget: new Budget(MAX_FOLD_WORK) } } as Frame));
  } catch (error) {
    if (error instanceof DiagnosticError) return evaluate;
    throw error;
  }
}

/** Code that throws an error which the compiler found. Only the nodes that reach it fail. */
export function failing(error: () => DiagnosticError): () => never {
  return () => {
    throw error();
  };
}
