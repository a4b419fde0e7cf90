import { append } from "../../multimap.ts";
import { constantText, type Expression } from "../../parser/ast.ts";
import type { TypeIdentity } from "../values/value.ts";
import { type Bindings, Unresolved } from "./bindings.ts";

interface TitlesOfType {
  readonly literal: Map<string, Expression[]>;
  /** By the text that each is known to start with, which is often empty. */
  readonly computed: Map<string, Expression[]>;
}

/** The titles of all declarations of defines and execs, in any branch: what a reference's name may refer to. */
export class Titles {
  readonly #byType = new Map<string, TitlesOfType>();

  constructor(definitions: readonly Bindings[]) {
    for (const { declarations } of definitions) {
      for (const [{ title }, declared] of declarations) {
        if (declared !== "class" && !(declared instanceof Unresolved))
          addTitle(this.#of(declared.type), title);
      }
    }
  }

  /** Whether any node could declare the name, whatever its facts and run list. */
  has(type: TypeIdentity, name: string): boolean {
    const { literal, computed } = this.#of(type);
    return literal.has(name) || [...computed.keys()].some((prefix) => name.startsWith(prefix));
  }

  /** The titles that spell the name out, or else the computed ones that could give it. */
  find(type: TypeIdentity, name: string): readonly Expression[] {
    const { literal, computed } = this.#of(type);
    return (
      literal.get(name) ??
      [...computed].flatMap(([prefix, titles]) => (name.startsWith(prefix) ? titles : []))
    );
  }

  literalNames(type: TypeIdentity): Iterable<string> {
    return this.#of(type).literal.keys();
  }

  #of({ key }: TypeIdentity): TitlesOfType {
    const titles = this.#byType.get(key) ?? { literal: new Map(), computed: new Map() };
    this.#byType.set(key, titles);
    return titles;
  }
}

function addTitle(titles: TitlesOfType, title: Expression): void {
  if (title.kind === "array") return title.items.forEach((item) => addTitle(titles, item));
  const text = constantText(title);
  const prefix = title.kind === "interpolation" ? constantText(title.parts[0]) : undefined;
  if (text === undefined) append(titles.computed, prefix ?? "", title);
  else append(titles.literal, text, title);
}
