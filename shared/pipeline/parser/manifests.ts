import { isManifest } from "../../protocol/policy/policy-limits.ts";
import type { Files } from "../../protocol/policy/policy.ts";
import type { DiagnosticList } from "../diagnostics/list.ts";
import type { Edition } from "../edition.ts";
import type { Manifest } from "./ast.ts";
import { decodeSource } from "./decode.ts";
import { parseManifest } from "./parse.ts";

/**
 * The manifests of a policy, or of the module whose paths start with `prefix`, in the order of their paths. They are
 * of today's edition unless one is given.
 */
export function parseManifests(
  files: Files,
  diagnostics: DiagnosticList,
  edition?: Edition,
  prefix = "",
): Manifest[] {
  return [...files]
    .filter(([path]) => isManifest(path))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(
      ([path, bytes]) =>
        diagnostics.attempt(() => parseManifest(decodeSource(prefix + path, bytes), diagnostics, edition)) ??
        [],
    );
}
