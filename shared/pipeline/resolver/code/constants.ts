import { Mistake } from "../../diagnostics/mistake.ts";
import { Budget } from "../values/budget.ts";
import type { Value } from "../values/value.ts";
import type { Evaluate, Frame } from "./frame.ts";

const WORK_OF_ONE_FOLD = 200;

export function constant(value: Value): Evaluate {
  const evaluate: Evaluate = () => value;
  evaluate.known = value;
  return evaluate;
}

/**
 * Works an expression out while compiling, if all its operands are constants. One that fails or takes long
 * is left as it is, to do so on the nodes that get to it.
 */
export function folded(evaluate: Evaluate, operands: readonly Evaluate[]): Evaluate {
  if (operands.some(({ known }) => known === undefined)) return evaluate;
  try {
    // With constant operands, an operator reads nothing of its frame but the budget.
    return constant(evaluate({ run: { budget: new Budget(WORK_OF_ONE_FOLD) } } as Frame));
  } catch (error) {
    if (error instanceof Mistake) return evaluate;
    throw error;
  }
}

/** A mistake that compiling can see counts only for the nodes whose evaluation gets there. */
export function failing(mistake: () => Mistake): () => never {
  return () => {
    throw mistake();
  };
}
