import { bindDefinition } from "./bind.ts";
import type { Bindings } from "./bindings.ts";
import type { Definition } from "./definition.ts";
import type { Definitions } from "./definitions.ts";
import { Titles } from "./titles.ts";

/** The names of a whole policy. A definition is bound when it is first asked for, so unused ones cost nothing. */
export class Binder {
  readonly definitions: Definitions;
  readonly #bindings = new Map<Definition, Bindings>();
  #titles: Titles | undefined;

  constructor(definitions: Definitions) {
    this.definitions = definitions;
  }

  bindingsOf(definition: Definition): Bindings {
    let bindings = this.#bindings.get(definition);
    if (bindings === undefined) {
      bindings = bindDefinition(definition.syntax, this.definitions);
      this.#bindings.set(definition, bindings);
    }
    return bindings;
  }

  /** Binds every reachable definition. Evaluation never needs this, since it has the node's real declarations. */
  get titles(): Titles {
    return (this.#titles ??= new Titles(
      [...this.definitions.reachable].map((each) => this.bindingsOf(each)),
    ));
  }
}
