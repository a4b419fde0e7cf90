import type { Input } from "../functions/inputs.ts";
import { bindDefinition } from "./bind.ts";
import { type Bindings, Unresolved } from "./bindings.ts";
import type { Definition } from "./definition.ts";
import type { Definitions } from "./definitions.ts";
import { Titles } from "./titles.ts";

/** The names of a whole policy. A definition is bound when it is first asked for, so unused ones cost nothing. */
export class Binder {
  readonly definitions: Definitions;
  readonly #bindings = new Map<Definition, Bindings>();
  readonly #indirectReads = new Map<Definition, ReadonlySet<Input>>();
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

  /** The inputs that a definition may read through the policy's functions and constants, in any branch of theirs. */
  indirectReadsOf(definition: Definition): ReadonlySet<Input> {
    const known = this.#indirectReads.get(definition);
    if (known !== undefined) return known;
    const reads = new Set<Input>();
    const reached = new Set(usedBy(this.bindingsOf(definition)));
    for (const each of reached) {
      const bindings = this.bindingsOf(each);
      for (const input of inputsReadBy(bindings)) reads.add(input);
      for (const used of usedBy(bindings)) reached.add(used);
    }
    this.#indirectReads.set(definition, reads);
    return reads;
  }

  /** Binds every reachable definition. Evaluation never needs this, since it has the node's real declarations. */
  get titles(): Titles {
    return (this.#titles ??= new Titles(
      [...this.definitions.reachable].map((each) => this.bindingsOf(each)),
    ));
  }
}

function usedBy({ ownFunctions, constants }: Bindings): Definition[] {
  return [...ownFunctions.values(), ...constants.values()];
}

export function* inputsReadBy({ functions, variables }: Bindings): Generator<Input> {
  for (const found of functions.values()) if (!(found instanceof Unresolved)) yield* found.reads;
  for (const found of variables.values())
    if (!(found instanceof Unresolved) && found.kind === "node") yield found.input;
}
