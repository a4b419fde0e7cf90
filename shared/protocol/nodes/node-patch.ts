import { type Configuration, tagsOf } from "./configuration.ts";
import { canonicalJson, isJsonObject, type Json, type JsonObject, ownValue } from "../json.ts";
import { NodeDocumentError, readNodeDocument } from "./node-document.ts";

// How a node changes its own configuration, by a step's patch or by a Chef client's save. It worked from a copy,
// its `base`, that an operator may have changed since. Only its changes to that copy are applied.

export type Patched = { readonly configuration: Configuration } | { readonly refusal: string };

type Member = Json | undefined;

/** Lists whose members are added and removed one by one. Any other list is one value. */
const MERGED_LISTS: ReadonlySet<string> = new Set(["/run_list", "/normal/tags"]);

export function isSameJson(a: Member, b: Member): boolean {
  return a === b || (a !== undefined && b !== undefined && canonicalJson(a) === canonicalJson(b));
}

/** RFC 7396. */
function mergePatch(target: Member, patch: Json): Json {
  if (!isJsonObject(patch)) return patch;
  const merged = new Map(isJsonObject(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** Applies a step's patch to the configuration that its run pinned. */
export function patchConfiguration(base: Configuration, patch: JsonObject): Patched {
  try {
    return readNodeDocument(mergePatch(base, patch), "configuration", base.name);
  } catch (error) {
    if (!(error instanceof NodeDocumentError)) throw error;
    return { refusal: `what it wrote to MOSA_NODE_PATCH is refused: ${error.explanation}` };
  }
}

export interface NodeEdit {
  readonly base: Configuration;
  readonly wanted: Configuration;
}

/** Returns `current` itself when the edit changes nothing. Where both changed one value, the operator's stays. */
export function applyNodeEdit(
  current: Configuration,
  { base, wanted }: NodeEdit,
  allowNodeEdits: boolean,
): Patched {
  const merged = merge(base, wanted, current, "") as Configuration;
  if (isSameJson(merged, current)) return { configuration: current };
  const restricted = allowNodeEdits ? [] : restrictedChanges(current, merged);
  if (restricted.length === 0) return { configuration: merged };
  return {
    refusal: `A node may not change its own ${restricted.join(", ")} unless the server has --allow-node-edits.`,
  };
}

function merge(base: Member, wanted: Member, current: Member, path: string): Member {
  if (isSameJson(wanted, base)) return current;
  if (isSameJson(current, base)) return wanted;
  const [before, after] = [base ?? null, wanted ?? null];
  if (MERGED_LISTS.has(path) && Array.isArray(current))
    return mergeLists(listOf(before), listOf(after), current);
  if (!isJsonObject(current) || ![before, after].every((side) => side === null || isJsonObject(side)))
    return current;
  const memberOf = (side: Json, key: string): Member =>
    isJsonObject(side) ? ownValue(side, key) : undefined;
  const keys = new Set([...Object.keys(current), ...Object.keys(after ?? {})]);
  const members = [...keys].flatMap((key) => {
    const member = merge(
      memberOf(before, key),
      memberOf(after, key),
      memberOf(current, key),
      `${path}/${key}`,
    );
    return member === undefined ? [] : [[key, member] as const];
  });
  return Object.fromEntries(members);
}

/** The operator's list and order, less what the node removed, and then what it added. */
function mergeLists(base: readonly Json[], wanted: readonly Json[], current: readonly Json[]): Json[] {
  const [had, wants] = [new Set(base), new Set(wanted)];
  const kept = current.filter((member) => wants.has(member) || !had.has(member));
  return [...new Set([...kept, ...wanted.filter((member) => !had.has(member))])];
}

function listOf(value: Json): readonly Json[] {
  return Array.isArray(value) ? value : [];
}

/** The changes that could decide which secrets the node gets. */
function restrictedChanges(before: Configuration, after: Configuration): string[] {
  const fields = (["run_list", "chef_environment", "policy_name", "policy_group"] as const).filter(
    (field) => !isSameJson(before[field], after[field]),
  );
  const tags = isSameJson(tagsOf(before), tagsOf(after)) ? [] : ["tags"];
  // Any map in `normal` holds the parameters of the class of that name, which a later policy may define.
  const parameters = [...new Set([...Object.keys(before.normal), ...Object.keys(after.normal)])]
    .filter((key) => !isSameJson(parametersOf(before, key), parametersOf(after, key)))
    .map((key) => `class parameters (normal.${key})`);
  return [...fields, ...tags, ...parameters];
}

function parametersOf({ normal }: Configuration, className: string): JsonObject {
  const value = ownValue(normal, className);
  return isJsonObject(value) ? value : {};
}

/** The fields that differ, for the audit log. It names no value. */
export function describeChange(before: Configuration, after: Configuration): string {
  const differing = (a: JsonObject, b: JsonObject): string[] =>
    [...new Set([...Object.keys(a), ...Object.keys(b)])].filter(
      (key) => !isSameJson(ownValue(a, key), ownValue(b, key)),
    );
  const fields = differing(before, after).flatMap((field) =>
    field === "normal" ? differing(before.normal, after.normal).map((key) => `normal.${key}`) : [field],
  );
  return fields.join(", ").slice(0, 500);
}
