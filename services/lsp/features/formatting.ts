import { Range, type TextEdit } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { formatManifest } from "../../../shared/pipeline/format.ts";

/**
 * Replaces the lines from the first to the last that `mosa fmt` would change. The line ends and a byte order mark are
 * the editor's to choose, and stay. A manifest with syntax errors is left as it is.
 */
export function formattingEdits(document: TextDocument): TextEdit[] {
  const text = document.getText();
  const formatted = formatManifest(document.uri, Buffer.from(text));
  if (!formatted.ok) return [];
  const [mark = ""] = /^\ufeff/.exec(text) ?? [];
  const [lineEnd = "\n"] = /\r\n?|\n/.exec(text) ?? [];
  const [before, after] = [linesOf(text), linesOf(mark + formatted.value.replaceAll("\n", lineEnd))];
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  if (head === before.length && head === after.length) return [];
  const startOf = (line: number): Range["start"] =>
    document.positionAt(before.slice(0, line).join("").length);
  const range = Range.create(startOf(head), startOf(before.length - tail));
  return [{ range, newText: after.slice(head, after.length - tail).join("") }];
}

/** Each with its end. */
function linesOf(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
}
