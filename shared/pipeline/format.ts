import type { Outcome } from "../protocol/diagnostic.ts";
import { Report } from "./diagnostics/mistake.ts";
import { decodeSource } from "./parser/decode.ts";
import { parseManifest } from "./parser/parse.ts";
import { printManifest } from "./printer/manifest.ts";

/** A manifest in its canonical form, unless it has a mistake in its syntax. */
export function formatManifest(path: string, bytes: Uint8Array): Outcome<string> {
  const report = new Report();
  const { diagnostics } = report;
  const manifest = report.attempt(() => parseManifest(decodeSource(path, bytes), report));
  return manifest === undefined || report.failed
    ? { ok: false, diagnostics }
    : { ok: true, value: printManifest(manifest), diagnostics };
}
