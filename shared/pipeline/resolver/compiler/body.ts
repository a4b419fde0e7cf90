import type { DeclarationNode, ParameterNode } from "../../parser/ast.ts";
import { type Bindings, Unresolved } from "../binder/bindings.ts";
import { type Definition, givesValue } from "../binder/definition.ts";
import type { Value } from "../values/value.ts";
import { BodyState } from "./body-state.ts";
import { ExpressionCompiler } from "./expressions.ts";
import type { Body, Execute } from "./frame.ts";
import { untilReturn } from "./returns.ts";
import { sequence, StatementCompiler } from "./statements.ts";

/**
 * With a `site`, the body serves only the statements that pass the same set of arguments as that one. The
 * other parameters then keep their defaults, and whatever depends only on those is folded away.
 */
export function compileBody(definition: Definition, bindings: Bindings, site?: DeclarationNode): Body {
  const { syntax } = definition;
  const state = BodyState.empty(bindings);
  const expressions = new ExpressionCompiler(state);
  const defaults = compileDefaults(definition, expressions, site);
  const statements = new StatementCompiler(expressions, syntax).block(syntax.body, true);
  const initialSlots = Array.from(bindings.scope.variables, (_, slot) =>
    literalDefault(syntax.parameters[slot]),
  );
  return {
    variables: state.variables,
    initialSlots,
    work: expressions.work + initialSlots.length,
    span: syntax.names[0],
    cacheable: state.cacheable,
    postponed: readsDeclarations(bindings),
    execute: (givesValue(syntax) ? untilReturn : sequence)([...defaults, statements]),
  };
}

/** Returns a read of each parameter whose default is computed: like any variable, it is evaluated even if unused. */
function compileDefaults(
  { syntax, title }: Definition,
  expressions: ExpressionCompiler,
  site: DeclarationNode | undefined,
): Execute[] {
  const { bindings, sources, constants } = expressions.state.variables;
  const reads: Execute[] = [];
  for (const { name, defaultValue } of syntax.parameters) {
    if (defaultValue === undefined) continue;
    const { variable } = bindings.sources.of(name);
    const evaluate = expressions.compile(defaultValue);
    sources.set(name, evaluate);
    const neverPassed = name !== title?.name && site?.arguments.every(({ key }) => key !== name.text);
    if (neverPassed && evaluate.constant !== undefined) constants.set(variable, evaluate.constant);
    if (defaultValue.kind !== "literal") reads.push(expressions.parameter(name));
  }
  return reads;
}

function literalDefault(parameter: ParameterNode | undefined): Value | undefined {
  return parameter?.defaultValue?.kind === "literal" ? parameter.defaultValue.value : undefined;
}

/** Calls in every branch count, so that the order of expansion is the same whatever was folded away. */
function readsDeclarations({ functions }: Bindings): boolean {
  return [...functions.values()].some(
    (found) => !(found instanceof Unresolved) && found.reads.includes("declarations"),
  );
}
