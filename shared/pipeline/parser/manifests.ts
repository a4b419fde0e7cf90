import { isManifest } from "../../protocol/policy/policy-limits.ts";
import type { Files } from "../../protocol/policy/policy.ts";
import type { DiagnosticList } from "../diagnostics/list.ts";
import type { SourceFile } from "../diagnostics/span.ts";
import type { Edition } from "../edition.ts";
import type { Manifest } from "./ast.ts";
import { decodeSource } from "./decode.ts";
import { parseManifest } from "./parse.ts";

/** The way from a file's bytes to its syntax tree. */
export interface ManifestReader {
  text(path: string, bytes: Uint8Array): SourceFile;
  manifest(file: SourceFile, diagnostics: DiagnosticList, edition?: Edition): Manifest;
}

export const PLAIN_READER: ManifestReader = { text: decodeSource, manifest: parseManifest };

/**
 * The manifests of a policy, or of the module whose paths start with `prefix`, in the order of their paths. They are
 * of today's edition unless one is given.
 */
export function parseManifests(
  files: Files,
  diagnostics: DiagnosticList,
  edition?: Edition,
  prefix = "",
  reader = PLAIN_READER,
): Manifest[] {
  return [...files]
    .filter(([path]) => isManifest(path))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(
      ([path, bytes]) =>
        diagnostics.attempt(() => reader.manifest(reader.text(prefix + path, bytes), diagnostics, edition)) ??
        [],
    );
}
