import type { Files } from "../protocol/policy/policy.ts";
import { TYPES } from "./types/index.ts";

/** The manifests that define the standard types, by the path that revisions store and diagnostics show. */
export function standardLibrary(): Files {
  const manifests = TYPES.flatMap((type) => Object.entries(type.manifests ?? {}));
  return new Map(manifests.map(([name, text]) => [`stdlib/${name}`, Buffer.from(text)]));
}
