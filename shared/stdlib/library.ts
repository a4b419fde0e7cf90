import { EDITION_FILE, type Files } from "../protocol/policy/policy.ts";
import { TYPES } from "./types/index.ts";

/** A release that corrects what policies evaluate to has the next number. */
const EDITION = 2;

/** The manifests that define the standard types, by the path that revisions store and diagnostics show. */
export function standardLibrary(): Files {
  const manifests = TYPES.flatMap((type) => Object.entries(type.manifests ?? {}));
  return new Map([
    [EDITION_FILE, Buffer.from(`${EDITION}\n`)],
    ...manifests.map(([name, text]) => [`stdlib/${name}`, Buffer.from(text)] as const),
  ]);
}
