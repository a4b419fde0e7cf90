import { UserError } from "../../../shared/protocol/errors.ts";
import { isJsonObject, type Json, type JsonObject, ownValue } from "../../../shared/protocol/json.ts";
import { RUNTIME_KEYS } from "../../../shared/protocol/nodes/node-document.ts";

const FIELDS: ReadonlyMap<string, string> = new Map([
  ["env", "chef_environment"],
  ["environment", "chef_environment"],
  ["chef_environment", "chef_environment"],
  ["policy_name", "policy_name"],
  ["policy_group", "policy_group"],
]);

const RESERVED_KEYS: ReadonlyMap<string, string> = new Map([
  ["name", "A node keeps its name"],
  ["run_list", "Change the run list with 'mosa node run-list'"],
  ["tags", "Change tags with 'mosa node tag'"],
  ...[...RUNTIME_KEYS, "facts"].map((key) => [key, "Each run writes that itself"] as const),
]);

/** A key's path in a configuration. Any key but a top-level field is under `normal`. */
export function pathOfKey(key: string): readonly string[] {
  const field = FIELDS.get(key);
  if (field !== undefined) return [field];
  const path = key.split(".");
  if (path.includes("") || key === "normal")
    throw new UserError(`'${key}' is no key; write one like nginx.port.`);
  const advice = RESERVED_KEYS.get(path[0] as string);
  if (advice !== undefined) throw new UserError(`${advice}. An attribute of that name is normal.${key}.`);
  return path[0] === "normal" ? path : ["normal", ...path];
}

/** Parses the text as JSON, or else keeps it. A number that would print differently, such as 1.10, stays text. */
export function valueOfText(text: string): Json {
  try {
    const value = JSON.parse(text) as Json;
    return typeof value === "number" && String(value) !== text ? text : value;
  } catch {
    if (!/^\s*[[{]/.test(text)) return text;
    throw new UserError(
      "The value starts like JSON but is none. Fix it, or give --string to keep it as text.",
    );
  }
}

/** A copy with the value at a path, or without it when the value is undefined. */
export function withValue(
  object: JsonObject,
  [key = "", ...below]: readonly string[],
  value: Json | undefined,
): JsonObject {
  const members = new Map(Object.entries(object));
  const member = ownValue(object, key) ?? undefined;
  if (below.length === 0) {
    if (value === undefined) members.delete(key);
    else members.set(key, value);
  } else if (isJsonObject(member) || (member === undefined && value !== undefined)) {
    members.set(key, withValue(member ?? {}, below, value));
  } else if (value !== undefined) {
    throw new UserError(`Its '${key}' is not a map, so it cannot hold '${below.join(".")}'.`);
  }
  return Object.fromEntries(members);
}
