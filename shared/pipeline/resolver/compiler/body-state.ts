import type { Bindings } from "../binder/bindings.ts";
import { allowCaching, type Input, type Inputs } from "../functions/inputs.ts";
import type { CompiledVariables, Frame } from "./frame.ts";

const NO_INPUTS = Object.freeze({});

/** What the compiler learns about one body. Branches that a constant rules out are not compiled, and do not count. */
export class BodyState {
  readonly variables: CompiledVariables;
  readonly #reads = new Set<Input>();

  constructor(variables: CompiledVariables) {
    this.variables = variables;
  }

  static empty(bindings: Bindings): BodyState {
    return new BodyState({ bindings, constants: new Map(), sources: new Map(), branches: new Map() });
  }

  get cacheable(): boolean {
    return allowCaching(this.#reads);
  }

  /** Notes that the body reads these inputs, and returns the way to get them from a frame. */
  use<Read extends Input>(reads: readonly Read[]): (frame: Frame) => Pick<Inputs, Read> {
    // Most calls read nothing, and need not pay for an object that holds the inputs.
    if (reads.length === 0) return noInputs as () => Pick<Inputs, Read>;
    for (const input of reads) this.#reads.add(input);
    return inputsOf;
  }
}

function inputsOf(frame: Frame): Inputs {
  return frame.evaluation.inputsFor(frame);
}

function noInputs(): object {
  return NO_INPUTS;
}
