import type { Diagnostic, Place } from "../../protocol/diagnostic.ts";
import { diagnosticOf } from "../diagnostics/error.ts";
import { DiagnosticList } from "../diagnostics/list.ts";
import { SourceFile, type Span } from "../diagnostics/span.ts";
import type { DefinitionNode, Manifest } from "../parser/ast.ts";
import { Cursor } from "../parser/cursor.ts";
import { parseManifest } from "../parser/parse.ts";
import { salvageDefinitions, simpleStatementsIn } from "./salvage.ts";

export interface DraftManifest {
  readonly manifest: Manifest;
  readonly diagnostics: readonly Diagnostic[];
}

/** Parses a manifest that may be half written. It has the parser's errors, and keeps more than the parser does. */
export function parseDraft(file: SourceFile): DraftManifest {
  const parsed = parse(file);
  if (parsed.diagnostics.length === 0) return parsed;
  const { manifest, diagnostics } = withQuoteClosed(parsed) ?? parsed;
  const definitions = salvageDefinitions(manifest, intactDefinitions(manifest, diagnostics));
  return { manifest: { ...manifest, definitions }, diagnostics };
}

function parse(file: SourceFile): DraftManifest {
  const diagnostics = new DiagnosticList();
  return { manifest: parseManifest(file, diagnostics), diagnostics: diagnostics.all };
}

/** Those with no error on their lines, or on the first of the next one, which a cut-short definition runs into. */
function intactDefinitions(
  { file, definitions }: Manifest,
  errors: readonly Diagnostic[],
): Set<DefinitionNode> {
  const lines = errors.map(({ place }) => place?.line ?? 0);
  const lineOf = (offset: number): number => file.lineAndColumn(offset).line;
  const intact = definitions.filter(({ start }, index) => {
    const [first, last] = [lineOf(start), lineOf(definitions[index + 1]?.start ?? file.text.length)];
    return !lines.some((line) => line >= first && line <= last);
  });
  return new Set(intact);
}

/**
 * Strings may span lines, so one whose closing quote is not typed yet turns the rest of the file inside out. If the
 * file makes more sense with that string ending on its own line, this is the file read so.
 */
function withQuoteClosed({ manifest, diagnostics }: DraftManifest): DraftManifest | undefined {
  const { file } = manifest;
  const places = diagnostics.flatMap(({ place }) => place ?? []);
  const quote = openQuote(manifest, places);
  if (quote === undefined) return undefined;
  const lineEnd = (file.text + "\n").indexOf("\n", quote);
  // No rule takes a semicolon, so the parser stops there, and all offsets stay.
  const text = file.text.slice(0, quote) + ";".padEnd(lineEnd - quote) + file.text.slice(lineEnd);
  const retried = parse(new SourceFile(file.path, text));
  const { line } = file.lineAndColumn(quote);
  const others = retried.diagnostics.filter(({ place }) => place?.line !== line);
  if (others.length >= diagnostics.length) return undefined;
  return { ...retried, diagnostics: [diagnosticOf(new Cursor(file, true).unterminated(quote)), ...others] };
}

/** The start of the first string that runs over its line's end, and stops on a line with an error or not at all. */
function openQuote({ file, definitions }: Manifest, errors: readonly Place[]): number | undefined {
  const lineOf = (offset: number): number => file.lineAndColumn(offset).line;
  const lines = errors.map(({ line }) => line);
  const [first, last] = [Math.min(...lines), Math.max(...lines)];
  const cursor = new Cursor(file, true);
  const isAbove = ({ start }: Span): boolean => lineOf(start) < first;
  const definition = definitions.findLast(isAbove);
  cursor.resumeAt(
    ((definition && simpleStatementsIn(definition.body).findLast(isAbove)) ?? definition)?.start ?? 0,
  );
  for (; !cursor.at("end") && lineOf(cursor.start) <= last; cursor.advance()) {
    const { start, end } = cursor;
    if (!`'"`.includes(file.text.charAt(start))) continue;
    if (cursor.at("unterminated") || (lineOf(end) > lineOf(start) && lines.includes(lineOf(end))))
      return start;
  }
  return undefined;
}
