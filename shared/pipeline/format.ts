import type { Outcome } from "../protocol/diagnostic.ts";
import { DiagnosticList } from "./diagnostics/list.ts";
import { decodeSource } from "./parser/decode.ts";
import { parseManifest } from "./parser/parse.ts";
import { printManifest } from "./printer/manifest.ts";

/** A manifest in its canonical form, or its syntax errors. */
export function formatManifest(path: string, bytes: Uint8Array): Outcome<string> {
  const diagnostics = new DiagnosticList();
  const manifest = diagnostics.attempt(() => parseManifest(decodeSource(path, bytes), diagnostics));
  return manifest === undefined || diagnostics.failed
    ? { ok: false, diagnostics: diagnostics.all }
    : { ok: true, value: printManifest(manifest), diagnostics: diagnostics.all };
}
