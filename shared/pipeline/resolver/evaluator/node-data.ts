import { isJsonObject, ownValue } from "../../../protocol/json.ts";
import { type Configuration, tagsOf } from "../../../protocol/nodes/configuration.ts";
import type { Facts } from "../../../protocol/snapshot.ts";
import type { ConfigurationInput, FactsInput, Inputs } from "../functions/inputs.ts";
import { fromJson } from "../values/json.ts";
import type { Value } from "../values/value.ts";

/** The inputs that come from outside the policy. */
export type NodeData = Pick<Inputs, "facts" | "configuration" | "capabilities" | "peers">;

/** Converts facts to values as they are read. */
export function factsInput(facts: Facts): FactsInput {
  const converted = new Map<string, Value>();
  let all: Value | undefined;
  return {
    all: () => (all ??= fromJson(facts)),
    get(key) {
      const known = converted.get(key);
      if (known !== undefined) return known;
      const json = ownValue(facts, key);
      if (json !== undefined) converted.set(key, fromJson(json));
      return converted.get(key);
    },
  };
}

export function configurationInput(configuration: Configuration): ConfigurationInput {
  const { name, chef_environment: environment, run_list, normal } = configuration;
  let all: Value | undefined;
  return {
    all: () => (all ??= fromJson({ name, environment, tags: tagsOf(configuration), run_list, normal })),
    name: () => name,
    environment: () => environment,
    classSettings(className) {
      const settings = ownValue(normal, className);
      return isJsonObject(settings) ? settings : undefined;
    },
  };
}
