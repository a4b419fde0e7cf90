import {
  DiagnosticSeverity,
  type Diagnostic as EditorDiagnostic,
  type Location,
} from "vscode-languageserver";
import { outcomeOf } from "../../shared/pipeline/diagnostics/error.ts";
import { decodeSource } from "../../shared/pipeline/parser/decode.ts";
import type { Diagnostic, Place } from "../../shared/protocol/diagnostic.ts";
import type { Files } from "../../shared/protocol/policy/policy.ts";

/** Diagnostics, and the files that they were found in. */
export interface CheckResult {
  readonly files: Files;
  readonly diagnostics: readonly Diagnostic[];
}

/** Both lists as one. Where they say the same, the first list's wording is kept. */
export function merged(first: readonly Diagnostic[], second: readonly Diagnostic[]): Diagnostic[] {
  const seen = new Set(first.map(keyOf));
  return [...first, ...second.filter((each) => !seen.has(keyOf(each)))];
}

export function without(all: readonly Diagnostic[], known: readonly Diagnostic[]): Diagnostic[] {
  const seen = new Set(known.map((each) => JSON.stringify(each)));
  return all.filter((each) => !seen.has(JSON.stringify(each)));
}

function keyOf({ code, message, place }: Diagnostic): string {
  return `${code} ${place?.file}:${place?.line}:${place?.column} ${message}`;
}

/** Those whose lines have not changed. They stay until the next check ends, so that they do not flicker. */
export function stillInPlace(earlier: CheckResult, files: Files): Diagnostic[] {
  const lines = new Map<string, readonly string[]>();
  return earlier.diagnostics.filter(({ place }) => {
    if (place === undefined) return true;
    const { file, line, source, skipped } = place;
    const bytes = files.get(file);
    if (bytes === undefined || bytes === earlier.files.get(file)) return bytes === earlier.files.get(file);
    if (!lines.has(file)) lines.set(file, linesOf(file, bytes));
    return lines.get(file)?.[line - 1]?.slice(skipped) === source;
  });
}

function linesOf(path: string, bytes: Uint8Array): string[] {
  const decoded = outcomeOf(() => decodeSource(path, bytes));
  return decoded.ok ? decoded.value.text.split("\n") : [];
}

export interface LocatedDiagnostic {
  readonly uri: string;
  readonly diagnostic: EditorDiagnostic;
}

/** One whose place is in no file of the policy is shown at its first note that is, or else at `fallback`. */
export function forEditor(
  { severity, code, message, place, notes = [], suggestion }: Diagnostic,
  locate: (place: Place) => Location | undefined,
  fallback: Location,
): LocatedDiagnostic {
  const related = notes.flatMap((note) => {
    const location = locate(note.place);
    return location ? { location, message: note.message } : [];
  });
  const { uri, range } = (place && locate(place)) ?? related[0]?.location ?? fallback;
  const diagnostic: EditorDiagnostic = {
    range,
    severity: severity === "error" ? DiagnosticSeverity.Error : DiagnosticSeverity.Warning,
    source: "mosa",
    code,
    message: suggestion === undefined ? message : `${message}\n${suggestion}`,
    ...(related.length > 0 && { relatedInformation: related }),
  };
  return { uri, diagnostic };
}
