import { readFileSync } from "node:fs";
import { explained } from "../../../shared/host/files/errors.ts";
import { blankConfiguration, type Configuration } from "../../../shared/protocol/configuration.ts";
import type { Secrets } from "../../../shared/protocol/content.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../../../shared/protocol/json.ts";
import type { Facts } from "../../../shared/protocol/snapshot.ts";

export async function readFactsFile(path: string, defined: readonly string[]): Promise<Facts> {
  const facts = await readMap(path, "facts");
  const { classes = [] } = facts;
  if (!isStringList(classes)) throw new UserError(`In ${path}, 'classes' must be a list of strings.`);
  return { ...facts, classes: [...new Set([...classes, ...defined])].sort() };
}

/** Keys of Chef's whole-node files that say nothing of what an operator wants. */
const IGNORED_KEYS = ["default", "override", "automatic", "json_class", "chef_type"];

const CONFIGURATION_KEYS: ReadonlyMap<string, readonly [string, (value: Json) => boolean]> = new Map([
  ["name", ["a string", isString]],
  ["chef_environment", ["a string", isString]],
  ["run_list", ["a list of strings", isStringList]],
  ["normal", ["a map", isJsonObject]],
  ["policy_name", ["a string", isString]],
  ["policy_group", ["a string", isString]],
]);

/** `name` is the node's unless the file gives one. */
export async function readConfigurationFile(path: string, name: string): Promise<Configuration> {
  const entries = Object.entries(await readMap(path, "configuration"));
  const wanted = entries.filter(([key, value]) => value !== null && !IGNORED_KEYS.includes(key));
  for (const [key, value] of wanted) {
    const [shape, fits] = CONFIGURATION_KEYS.get(key) ?? [];
    if (fits === undefined) {
      throw new UserError(
        `${path} has the unknown key '${key}'. A configuration has name, chef_environment, run_list and normal.`,
      );
    }
    if (!fits(value)) throw new UserError(`In ${path}, '${key}' must be ${shape}.`);
  }
  return { ...blankConfiguration(name), ...Object.fromEntries(wanted) };
}

export async function readSecretsFile(path: string): Promise<Secrets> {
  const secrets = await readMap(path, "secrets");
  const odd = Object.keys(secrets).find((name) => !isString(secrets[name]));
  if (odd !== undefined)
    throw new UserError(`In ${path}, the secret '${odd}' must be a string; put it in quotes.`);
  return secrets as Secrets;
}

async function readMap(path: string, what: "facts" | "configuration" | "secrets"): Promise<JsonObject> {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw explained(error, `read the ${what} file ${path}`);
  }
  const value = await parse(bytes, path);
  if (!isJsonObject(value)) throw new UserError(`The ${what} file ${path} must hold a map, in JSON or YAML.`);
  return value;
}

async function parse(bytes: Buffer, path: string): Promise<unknown> {
  try {
    const text = new TextDecoder().decode(bytes);
    return path.endsWith(".json") ? JSON.parse(text) : (await import("yaml")).parse(text);
  } catch {
    throw new UserError(`${path} is not valid JSON or YAML.`);
  }
}

function isString(value: Json | undefined): boolean {
  return typeof value === "string";
}

function isStringList(value: Json): value is readonly string[] {
  return Array.isArray(value) && value.every(isString);
}
