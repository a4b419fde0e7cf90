import type { RawDiagnostic } from "../../diagnostics/error.ts";
import type { ParameterNode } from "../../parser/ast.ts";
import type { Definition } from "../binder/definition.ts";
import type { Body, CompiledVariables, Frame, Slots } from "../compiler/frame.ts";
import type { Declaration } from "../declaration.ts";
import type { CompiledPolicy } from "../policy/compiled-policy.ts";
import type { Budget } from "../values/budget.ts";
import type { ExpansionTarget } from "./define-cache.ts";
import type { NodeData } from "./node-data.ts";

/** Where an evaluation starts. A run list's classes are looked up on demand, since a failure is a diagnostic. */
export interface Roots {
  readonly block: Definition | undefined;
  readonly runList: readonly (() => Definition)[];
}

export interface EvaluatorOptions {
  readonly node: NodeData;
  readonly budget: Budget;
  /** Whether to use the define cache and the claim cache, which all evaluations of a policy share. */
  readonly cacheDefines?: boolean;
  /** For `mosa inspect`: gets the frame around each declaration's statement, and the one inside its body. */
  readonly observe?: (
    side: "around" | "inside",
    declaration: Declaration,
    variables: CompiledVariables,
    frame: Frame,
  ) => void;
  /** For an excerpt: the execs and standard types to realize, as references. No relationship or claim is looked at. */
  readonly only?: ReadonlySet<string>;
  /** For the checker, which has no node: whether a class parameter without an argument is unknown. */
  readonly isUnknown?: (parameter: ParameterNode) => boolean;
}

/** What the code that realizes classes and defines needs of the evaluator. */
export interface EvaluatorState extends ExpansionTarget {
  readonly policy: CompiledPolicy;
  readonly options: EvaluatorOptions;
  readonly secrets: Set<string>;
  /** Executes a body and reports its errors. Returns the frame if the body reached its end. */
  execute(body: Body, owner: Declaration | undefined, slots: Slots): Frame | undefined;
  warn(warning: RawDiagnostic, owner: Declaration | undefined): void;
}
