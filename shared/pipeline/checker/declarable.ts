import { constantText, type Expression } from "../parser/ast.ts";
import { statementsIn } from "../parser/walk.ts";
import type { Definitions } from "../resolver/policy/definitions.ts";
import type { TypeIdentity } from "../resolver/values/value.ts";

interface Titles {
  readonly exact: Set<string>;
  /** What computed names are known to start with; often nothing. */
  readonly prefixes: Set<string>;
}

/** The names that some node could declare, whatever its facts and run list. */
export class Declarable {
  readonly #byType = new Map<string, Titles>();

  constructor(definitions: Definitions) {
    for (const { node } of definitions.reachable) {
      for (const statement of statementsIn(node.body)) {
        if (statement.kind !== "declaration") continue;
        const type = definitions.identify(statement.type, statement.file);
        if (type !== undefined) addTitle(this.#titles(type), statement.title);
      }
    }
  }

  includes(type: TypeIdentity, name: string): boolean {
    const { exact, prefixes } = this.#titles(type);
    return exact.has(name) || [...prefixes].some((prefix) => name.startsWith(prefix));
  }

  names(type: TypeIdentity): Iterable<string> {
    return this.#titles(type).exact;
  }

  #titles({ key }: TypeIdentity): Titles {
    const titles = this.#byType.get(key) ?? { exact: new Set(), prefixes: new Set() };
    this.#byType.set(key, titles);
    return titles;
  }
}

function addTitle(titles: Titles, title: Expression): void {
  const text = constantText(title);
  if (text !== undefined) titles.exact.add(text);
  else if (title.kind === "array") for (const item of title.items) addTitle(titles, item);
  else titles.prefixes.add((title.kind === "interpolation" && constantText(title.parts[0])) || "");
}
