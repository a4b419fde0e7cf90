import { tagsOf } from "../../../protocol/nodes/configuration.ts";
import { isJsonObject, type JsonObject, ownValue } from "../../../protocol/json.ts";
import type { NodeInputs } from "../../evaluation.ts";
import { fromJson } from "../values/json.ts";
import type { Value } from "../values/value.ts";

/** What a policy can know of the node. */
export interface NodeReader {
  facts(): Value;
  /** One top-level fact, without the cost of converting the others. */
  fact(key: string): Value | undefined;
  node(): Value;
  name(): string;
  environment(): string;
  /** The node's `normal.CLASS`. */
  classSettings(name: string): JsonObject | undefined;
}

export class NodeData implements NodeReader {
  readonly #inputs: NodeInputs;
  readonly #facts = new Map<string, Value>();
  #allFacts: Value | undefined;
  #node: Value | undefined;

  constructor(inputs: NodeInputs) {
    this.#inputs = inputs;
  }

  facts(): Value {
    return (this.#allFacts ??= fromJson(this.#inputs.facts));
  }

  fact(key: string): Value | undefined {
    const known = this.#facts.get(key);
    if (known !== undefined) return known;
    const json = ownValue(this.#inputs.facts, key);
    if (json !== undefined) this.#facts.set(key, fromJson(json));
    return this.#facts.get(key);
  }

  node(): Value {
    const { configuration } = this.#inputs;
    const { name, chef_environment: environment, run_list, normal } = configuration;
    return (this.#node ??= fromJson({ name, environment, tags: tagsOf(configuration), run_list, normal }));
  }

  name(): string {
    return this.#inputs.configuration.name;
  }

  environment(): string {
    return this.#inputs.configuration.chef_environment;
  }

  classSettings(name: string): JsonObject | undefined {
    const settings = ownValue(this.#inputs.configuration.normal, name);
    return isJsonObject(settings) ? settings : undefined;
  }
}

/** The class that an entry of a run list names. */
export function classOfEntry(entry: string): string {
  const [, kind, name = entry] = /^(role|recipe)\[(.*)\]$/.exec(entry) ?? [];
  return kind === "role" ? `role::${name}` : name.replace(/@[\d.]+$/, "").replace(/::default$/, "");
}
