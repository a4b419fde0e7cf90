import type { JsonObject } from "../json.ts";

export const DEFAULT_ENVIRONMENT = "_default";

/** A node's settings, which operators edit. Its keys are Chef's, and its tags are in `normal.tags`. */
export type Configuration = {
  readonly name: string;
  readonly chef_environment: string;
  readonly run_list: readonly string[];
  readonly normal: JsonObject;
  readonly policy_name?: string;
  readonly policy_group?: string;
};

/** What the last run found on a node. */
export type Runtime = {
  readonly name: string;
  /** Class parameters' defaults, as `{ CLASS: { PARAMETER: value } }`. */
  readonly default: JsonObject;
  /** Class parameters' explicit arguments, in the same shape. */
  readonly override: JsonObject;
  /** The facts. */
  readonly automatic: JsonObject;
};

export function blankConfiguration(name: string): Configuration {
  return { name, chef_environment: DEFAULT_ENVIRONMENT, run_list: [], normal: {} };
}

export function tagsOf({ normal }: Configuration): string[] {
  return Array.isArray(normal.tags) ? normal.tags.filter((tag) => typeof tag === "string") : [];
}

export function blankRuntime(name: string): Runtime {
  return { name, default: {}, override: {}, automatic: {} };
}
