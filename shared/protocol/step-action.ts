import type { Json } from "./json.ts";

export const STEP_ACTIONS = ["create", "change", "remove"] as const;
export type StepAction = (typeof STEP_ACTIONS)[number];

export interface FieldChange {
  readonly field: string;
  /** Left out if it was not observed. */
  readonly from?: Json;
  readonly to: Json;
}

const EXISTENCE_FIELDS = ["type", "exists", "installed", "present"];

/** What a step does to its subject, as its changes tell. `files` are what a purge deletes, and `purged` is a package's. */
export function actionOf(changes: readonly FieldChange[]): StepAction {
  const existence = changes.find(({ field }) => EXISTENCE_FIELDS.includes(field));
  if (existence?.to === "absent" || existence?.to === false) return "remove";
  if (changes.some(({ field, to }) => field === "unpacked" && to === false)) return "remove";
  // A line that takes the place of others.
  if (changes.some(({ field }) => field === "others")) return "change";
  if (existence?.from === "absent" || (existence?.to === true && "from" in existence)) return "create";
  return changes.some(({ field }) => field === "files" || field === "purged") ? "remove" : "change";
}
