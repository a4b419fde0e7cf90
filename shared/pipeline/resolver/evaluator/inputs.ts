import { isClass, type Ownership } from "../declaration.ts";
import type { Inputs } from "../functions/inputs.ts";
import type { EvaluatorState } from "./state.ts";

/** The inputs as the body of one declaration sees them. One is made for every read, so all parts are lazy. */
export class BodyInputs implements Inputs {
  readonly #evaluator: EvaluatorState;
  readonly #ownership: Ownership;

  constructor(evaluator: EvaluatorState, ownership: Ownership) {
    this.#evaluator = evaluator;
    this.#ownership = ownership;
  }

  get files(): Inputs["files"] {
    return this.#evaluator.policy.files;
  }

  get facts(): Inputs["facts"] {
    return this.#evaluator.options.node.facts;
  }

  get configuration(): Inputs["configuration"] {
    return this.#evaluator.options.node.configuration;
  }

  get capabilities(): Inputs["capabilities"] {
    return this.#evaluator.options.node.capabilities;
  }

  get peers(): Inputs["peers"] {
    return this.#evaluator.options.node.peers;
  }

  get secrets(): Inputs["secrets"] {
    return this.#evaluator.secrets;
  }

  get warnings(): Inputs["warnings"] {
    return { add: (warning) => this.#evaluator.warn(warning, this.#ownership.owner) };
  }

  get claims(): Inputs["claims"] {
    return { add: (claim) => this.#evaluator.claims.push({ claim, by: this.#ownership }) };
  }

  get declarations(): Inputs["declarations"] {
    const { policy, declarationList, registry } = this.#evaluator;
    const { owner } = this.#ownership;
    return {
      inDefine: owner !== undefined && !isClass(owner),
      requireType(name, span) {
        const type = policy.definitions.findType(name, span.file);
        if (type === undefined) throw policy.definitions.unknownType(name, span);
        return type;
      },
      namesOf: (type, prefix) => declarationList.namesOf(type, prefix, registry),
      linesOf: (type) => declarationList.linesOf(type, registry),
    };
  }
}
