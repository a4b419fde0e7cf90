import { type Argument, type DeclarationNode, isSpread } from "../../parser/ast.ts";
import { type Definition, KEEP } from "../binder/definition.ts";
import { constantsOf } from "./constants.ts";
import type { CompiledVariables, Evaluate, Site } from "./frame.ts";

export function siteOf(
  syntax: DeclarationNode,
  variables: CompiledVariables,
  definition: Definition | undefined,
  title: Evaluate,
  compiled: readonly Evaluate[],
): Site {
  return {
    syntax,
    variables,
    definition,
    title,
    arguments: compiled,
    constants: constantsOf(compiled),
    hasRelationships: syntax.arguments.some(isRelationship),
    keepIndex: syntax.arguments.findIndex(({ key }) => key === KEEP),
    spelledOut: syntax.arguments.some(isSpread) ? new Map() : undefined,
    body: undefined,
    cache: undefined,
  };
}

function isRelationship({ relationship }: Argument): boolean {
  return relationship !== undefined;
}
