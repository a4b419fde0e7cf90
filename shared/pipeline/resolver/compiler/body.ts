import type { DeclarationNode, DefinitionNode } from "../../parser/ast.ts";
import type { Definition } from "../policy/definition.ts";
import type { Definitions } from "../policy/definitions.ts";
import type { Value } from "../values/value.ts";
import { ExpressionCompiler } from "./expressions.ts";
import type { Body, Execute, Frame } from "./frame.ts";
import { Scope } from "./scope.ts";
import { sequence, StatementCompiler } from "./statements.ts";

/**
 * With a `site`, the body serves only the statements that pass the same arguments as it does. The other
 * parameters are then constants, and all that the body does about them is decided here, once.
 */
export function compileBody(
  { node, title }: Definition,
  definitions: Definitions,
  site?: DeclarationNode,
): Body {
  const scope = Scope.of<Frame>(node);
  const expressions = new ExpressionCompiler(scope, definitions);
  const blank = Array.from(scope.variables.values(), (_, slot) => literalDefault(node, slot));
  const defaults: Execute[] = [];
  for (const [slot, { name, defaultValue }] of node.parameters.entries()) {
    const variable = scope.variables.get(name.text);
    if (variable === undefined || defaultValue === undefined) continue;
    const evaluate = expressions.compile(defaultValue);
    scope.values.set(name, evaluate);
    if (site !== undefined && slot !== title?.slot && site.arguments.every(({ key }) => key !== name.text)) {
      variable.known = evaluate.known;
    }
    // A default that is never read is worked out all the same, as any variable is.
    if (defaultValue.kind !== "literal")
      defaults.push(expressions.compile({ ...name, kind: "variable", name: name.text }));
  }
  const execute = sequence([...defaults, new StatementCompiler(expressions, node).block(node.body, true)]);
  return {
    scope,
    blank,
    work: expressions.work + blank.length,
    span: node.names[0],
    selfContained: scope.selfContained,
    execute,
  };
}

function literalDefault({ parameters }: DefinitionNode, slot: number): Value | undefined {
  const defaultValue = parameters[slot]?.defaultValue;
  return defaultValue?.kind === "literal" ? defaultValue.value : undefined;
}
