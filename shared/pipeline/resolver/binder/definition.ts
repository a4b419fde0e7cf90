import { DiagnosticError } from "../../diagnostics/error.ts";
import type { DiagnosticList } from "../../diagnostics/list.ts";
import type { Span } from "../../diagnostics/span.ts";
import type { Edition } from "../../edition.ts";
import { type DefinitionNode, type Name, relationshipKind, type TypeNode } from "../../parser/ast.ts";
import { NODE_VARIABLES } from "../functions/node-variables.ts";
import type { TypeIdentity } from "../values/value.ts";

export const CLASS_TYPE: TypeIdentity = { name: "class", key: "class" };
export const EXEC_TYPE: TypeIdentity = { name: "exec", key: "exec" };

export const KEEP = "keep";

export interface Parameter {
  readonly name: Name;
  /** Its index among the definition's parameters, which is also the slot of its variable. */
  readonly slot: number;
  readonly type: TypeNode | undefined;
}

/** A node block, class, define, function or constant, with its parameters indexed by name. */
export interface Definition {
  readonly name: string;
  readonly type: TypeIdentity;
  readonly syntax: DefinitionNode;
  /** `$name` or `$names`, which a declaration's title fills. */
  readonly title: Parameter | undefined;
  /** The other parameters. */
  readonly parameters: ReadonlyMap<string, Parameter>;
  readonly required: readonly Parameter[];
  /** Whether `keep` is the language's argument for it, and no parameter of its own. */
  readonly takesKeep: boolean;
}

export function isDefine({ form }: DefinitionNode): boolean {
  return form === "single" || form === "multiple";
}

/** Whether its body gives a value, and declares nothing. */
export function givesValue({ form }: DefinitionNode): boolean {
  return form === "function" || form === "const";
}

export function classInDefine(span: Span): DiagnosticError {
  const suggestion =
    "Realize it in a class or a node block, and refer to it here with depends => class['NAME'].";
  return new DiagnosticError("class-in-define", "A define cannot realize a class.", span, { suggestion });
}

/** Reports the errors in the parameter list, and returns a usable definition even so. */
export function definitionOf(
  syntax: DefinitionNode,
  type: TypeIdentity,
  edition: Edition,
  diagnostics: DiagnosticList,
): Definition {
  const titleName = syntax.form === "single" ? "name" : syntax.form === "multiple" ? "names" : undefined;
  const parameters = new Map<string, Parameter>();
  const required: Parameter[] = [];
  for (const [slot, { name, type: wanted, defaultValue }] of syntax.parameters.entries()) {
    const parameter = { name, slot, type: wanted };
    diagnostics.attempt(() => checkParameterName(name, parameters.get(name.text), titleName, syntax));
    parameters.set(name.text, parameter);
    if (defaultValue === undefined && name.text !== titleName) required.push(parameter);
  }
  const title = parameters.get(titleName ?? "");
  parameters.delete(titleName ?? "");
  const [name] = syntax.names;
  if (titleName !== undefined && title === undefined) {
    const message = `A define ${syntax.form} needs the parameter $${titleName}.`;
    diagnostics.error(new DiagnosticError("invalid-definition", message, name));
  }
  const takesKeep = edition.pruning && !parameters.has(KEEP);
  return { name: name.text, type, syntax, title, parameters, required, takesKeep };
}

function checkParameterName(
  name: Name,
  earlier: Parameter | undefined,
  titleName: string | undefined,
  { form }: DefinitionNode,
): void {
  const { text } = name;
  if (earlier !== undefined) {
    const notes = [{ message: "first listed here", span: earlier.name }];
    const message = `The parameter $${text} is listed twice.`;
    throw new DiagnosticError("duplicate-variable", message, name, { notes });
  }
  if (text === titleName) return;
  const isArgument = text === "name" || text === "names" || relationshipKind(text) !== undefined;
  if (NODE_VARIABLES.has(text) || (isArgument && form !== "function")) {
    const message = `$${text} cannot be a parameter here: the language gives that name a meaning.`;
    throw new DiagnosticError("invalid-definition", message, name);
  }
}
