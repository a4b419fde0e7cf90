import { matchesGlob } from "../../../protocol/glob.ts";
import { DiagnosticError } from "../../diagnostics/error.ts";
import { textOf } from "../../diagnostics/span.ts";
import { quoted } from "../../diagnostics/wording.ts";
import type { Name } from "../../parser/ast.ts";
import type { Definition } from "./definition.ts";

interface Pattern {
  readonly name: Name;
  readonly block: Definition;
}

/** Chooses the node block for a node's name. */
export class NodeBlocks {
  readonly #patterns = new Map<string, Pattern>();
  readonly #globs: Pattern[] = [];
  #default: Pattern | undefined;

  get patterns(): Iterable<string> {
    return this.#patterns.keys();
  }

  add(name: Name, block: Definition): void {
    const isDefault = textOf(name) === "default";
    const earlier = isDefault ? this.#default : this.#patterns.get(name.text);
    if (earlier !== undefined) {
      const notes = [{ message: "first defined here", span: earlier.name }];
      const message = `node ${textOf(name)} is defined twice.`;
      throw new DiagnosticError("duplicate-definition", message, name, { notes });
    }
    if (isDefault) this.#default = { name, block };
    else this.#patterns.set(name.text, { name, block });
    if (/[*?]/.test(name.text)) this.#globs.push({ name, block });
  }

  match(node: string, onOneMachine: boolean): Definition | undefined {
    const local = onOneMachine ? this.#patterns.get("localhost") : undefined;
    return (this.#patterns.get(node) ?? this.#longestGlob(node) ?? local ?? this.#default)?.block;
  }

  #longestGlob(node: string): Pattern | undefined {
    const [best, ...others] = this.#globs
      .filter(({ name }) => matchesGlob(name.text, node))
      .sort((a, b) => b.name.text.length - a.name.text.length);
    const tied = others.find(
      ({ name, block }) => name.text.length === best?.name.text.length && block !== best.block,
    );
    if (best === undefined || tied === undefined) return best;
    const message = `${quoted(node)} matches ${quoted(best.name.text)} and ${quoted(tied.name.text)} equally well.`;
    throw new DiagnosticError("ambiguous-node", message, tied.name, {
      notes: [{ message: "the other pattern", span: best.name }],
      suggestion: "The longest pattern wins: make one longer, or name the node exactly.",
    });
  }
}
