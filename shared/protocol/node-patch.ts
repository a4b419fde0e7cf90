import type { Configuration } from "./configuration.ts";
import { canonicalJson, isJsonObject, type Json, type JsonObject, ownValue } from "./json.ts";

export type Patched = { readonly configuration: Configuration } | { readonly refusal: string };

/** RFC 7396. */
export function mergePatch(target: Json | undefined, patch: Json): Json {
  if (!isJsonObject(patch)) return patch;
  const merged = new Map(isJsonObject(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** A node's change to its own configuration. Gives back the very same configuration when nothing differs. */
export function applyNodePatch(current: Configuration, patch: JsonObject, allowNodeEdits: boolean): Patched {
  const patched = mergePatch(current, patch) as Configuration;
  if (canonicalJson(patched) === canonicalJson(current)) return { configuration: current };
  if (ownValue(patch, "name") !== undefined) return { refusal: "A node cannot change its name." };
  return allowNodeEdits ? { configuration: patched } : { refusal: "This server lets no node edit itself." };
}
