import type { Diagnostic, Place } from "../../../shared/protocol/diagnostic.ts";
import { type Colour, type Paint, plain, plainLine } from "../support/output.ts";

/** Each diagnostic with its marked source line, with an empty line between two. */
export function renderDiagnostics(diagnostics: readonly Diagnostic[], paint: Paint): string {
  return diagnostics.map((diagnostic) => renderDiagnostic(diagnostic, paint)).join("\n\n");
}

function renderDiagnostic(diagnostic: Diagnostic, paint: Paint): string {
  const { severity, code, message, place, notes = [], suggestion } = diagnostic;
  const colour = severity === "error" ? "red" : "yellow";
  const where = place === undefined ? "" : `${location(place)}: `;
  const lines = [`${where}${paint(colour, `${severity}[${code}]:`)} ${paint("bold", plainLine(message))}`];
  if (place !== undefined) lines.push(...excerpt(place, colour, paint));
  if (suggestion !== undefined) lines.push(`  ${paint("green", "help:")} ${plainLine(suggestion)}`);
  for (const note of notes) {
    lines.push(`  ${paint("cyan", "note:")} ${location(note.place)}: ${plainLine(note.message)}`);
  }
  return lines.join("\n");
}

function location({ file, line, column }: Place): string {
  return `${plainLine(file)}:${line}:${column}`;
}

function excerpt(place: Place, colour: Colour, paint: Paint): string[] {
  const start = place.column - 1 - (place.skipped ?? 0);
  const cut = place.skipped === undefined ? "" : "…";
  const indent = cut.length + shown(place.source.slice(0, start)).length;
  const width = Math.max(1, shown(place.source.slice(start, start + place.length)).length);
  const number = String(place.line).padStart(4);
  return [
    `${paint("dim", `${number} |`)} ${cut}${shown(place.source)}`.trimEnd(),
    `${paint("dim", `${" ".repeat(number.length)} |`)} ${" ".repeat(indent)}${paint(colour, "^".repeat(width))}`,
  ];
}

function shown(source: string): string {
  return plain(source).replaceAll("\t", "  ");
}
