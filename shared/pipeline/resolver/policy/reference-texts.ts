import type { DeclarationNode, Expression } from "../../parser/ast.ts";
import { printReference } from "../../printer/values.ts";

/**
 * Prints references such as `file['/etc/motd']`. Most statements declare the same name on every node, so each keeps its
 * first: a string that is used again is compared and looked up without being read.
 */
export class ReferenceTexts {
  /** By title, which a statement that passes a map shares with all its spelled-out forms. */
  readonly #first = new Map<Expression, { readonly name: string; readonly text: string }>();

  of(statement: DeclarationNode, name: string): string {
    const first = this.#first.get(statement.title);
    if (first?.name === name) return first.text;
    const text = printReference(statement.type, [name]);
    if (first === undefined) this.#first.set(statement.title, { name, text });
    return text;
  }
}
