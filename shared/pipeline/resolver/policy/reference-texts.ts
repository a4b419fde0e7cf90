import type { DeclarationNode } from "../../parser/ast.ts";
import { printReference } from "../../printer/values.ts";

/**
 * Prints references such as `file['/etc/motd']`. Most statements declare the same name on every node, so each keeps its
 * first: a string that is used again is compared and looked up without being read.
 */
export class ReferenceTexts {
  readonly #first = new WeakMap<DeclarationNode, { readonly name: string; readonly text: string }>();

  of(statement: DeclarationNode, name: string): string {
    const first = this.#first.get(statement);
    if (first?.name === name) return first.text;
    const text = printReference(statement.type, [name]);
    if (first === undefined) this.#first.set(statement, { name, text });
    return text;
  }
}
