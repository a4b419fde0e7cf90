import { DiagnosticError } from "../../diagnostics/error.ts";
import type { DiagnosticList } from "../../diagnostics/list.ts";
import { type DefinitionNode, type Name, relationshipKind, type TypeNode } from "../../parser/ast.ts";
import type { TypeIdentity } from "../values/value.ts";

export const CLASS_TYPE: TypeIdentity = { name: "class", key: "class" };
export const EXEC_TYPE: TypeIdentity = { name: "exec", key: "exec" };

export interface Parameter {
  readonly name: Name;
  /** Its place among the definition's parameters, and so among its variables. */
  readonly slot: number;
  readonly type: TypeNode | undefined;
}

/** A node block, class or define, with its parameters ready for look-up. */
export interface Definition {
  readonly name: string;
  readonly type: TypeIdentity;
  readonly node: DefinitionNode;
  /** `$name` or `$names`, which a declaration's title fills. */
  readonly title: Parameter | undefined;
  /** The other parameters. */
  readonly parameters: ReadonlyMap<string, Parameter>;
  readonly required: readonly Parameter[];
  /** It calls `declared()`, so it is expanded after all that does not. */
  readonly late: boolean;
}

export function isDefine({ form }: DefinitionNode): boolean {
  return form === "single" || form === "multiple";
}

export function defineFrom(
  node: DefinitionNode,
  type: TypeIdentity,
  diagnostics: DiagnosticList,
): Definition {
  const titleName = node.form === "single" ? "name" : node.form === "multiple" ? "names" : undefined;
  const parameters = new Map<string, Parameter>();
  const required: Parameter[] = [];
  for (const [slot, { name, type: wanted, defaultValue }] of node.parameters.entries()) {
    const parameter = { name, slot, type: wanted };
    diagnostics.attempt(() => checkParameterName(name, parameters.get(name.text), titleName));
    parameters.set(name.text, parameter);
    if (defaultValue === undefined && name.text !== titleName) required.push(parameter);
  }
  const title = parameters.get(titleName ?? "");
  parameters.delete(titleName ?? "");
  const [name] = node.names;
  if (titleName !== undefined && title === undefined) {
    diagnostics.error(
      new DiagnosticError(
        "invalid-definition",
        `A define ${node.form} needs the parameter $${titleName}.`,
        name,
      ),
    );
  }
  const late = titleName !== undefined && node.uses.calls.some((call) => call.name === "declared");
  return { name: name.text, type, node, title, parameters, required, late };
}

function checkParameterName(name: Name, earlier: Parameter | undefined, titleName: string | undefined): void {
  if (earlier !== undefined) {
    const notes = [{ message: "first listed here", span: earlier.name }];
    throw new DiagnosticError("duplicate-variable", `The parameter $${name.text} is listed twice.`, name, {
      notes,
    });
  }
  if (name.text === titleName) return;
  if (relationshipKind(name.text) !== undefined || ["name", "names", "facts", "node"].includes(name.text)) {
    const message = `$${name.text} cannot be a parameter here: the language gives that name a meaning.`;
    throw new DiagnosticError("invalid-definition", message, name);
  }
}
