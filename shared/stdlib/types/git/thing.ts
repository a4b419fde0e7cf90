import { isJsonObject } from "../../../protocol/json.ts";
import { thingOf, type ThingState } from "../../../protocol/ledger.ts";
import type { DeclaredThing, ThingRules } from "../../descriptors/thing.ts";
import { directoriesAbove, parentOf, pathThing, plainPath } from "../file/thing.ts";

export const REMOVED_CHECKOUT = "a checkout is not saved";

export const checkoutRules: ThingRules = {
  kind: "checkout",
  declaredBy: {
    git: ({ subject }) =>
      isJsonObject(subject) && typeof subject.path === "string"
        ? checkoutAt(subject.path, { exists: true, head: null, origin: null })
        : undefined,
    path: ({ subject, expected: { exists = true } }) =>
      typeof subject === "string" && subject.endsWith("/.git")
        ? checkoutAt(parentOf(subject), exists ? {} : { exists })
        : undefined,
  },
  existence: { aspect: "exists", absent: false },
  // A repository's URL may hold a password.
  privateAspects: ["origin"],
  label: (directory) => `checkout in ${directory}`,
  containers: (directory, { exists }) => (exists === false ? [] : directoriesAbove(`${directory}/.git`)),
  overlaps: (directory) => [pathThing(directory)],
  irreversible: ({ declared, entry }) =>
    declared.exists === false && entry?.before.exists !== false ? REMOVED_CHECKOUT : undefined,
};

function checkoutAt(directory: string, state: ThingState): DeclaredThing {
  return { thing: thingOf("checkout", plainPath(directory)), state };
}
