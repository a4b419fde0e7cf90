import type { Place } from "../../protocol/diagnostic.ts";

/** Offsets into a file. Lines and columns are computed only for the few spans that are shown. */
export interface Span {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

const EXCERPT_LENGTH = 240;
const EXCERPT_LEAD = 80;

export class SourceFile {
  readonly path: string;
  readonly text: string;
  /** Whether it belongs to the standard library. */
  readonly library: boolean;
  #lineStarts: number[] | undefined;

  constructor(path: string, text: string, library = false) {
    this.path = path;
    this.text = text;
    this.library = library;
  }

  /** Both count from 1. */
  lineAndColumn(offset: number): { line: number; column: number } {
    const starts = (this.#lineStarts ??= lineStarts(this.text));
    let low = 0;
    let high = starts.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }
}

function lineStarts(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return starts;
}

export function textOf({ file, start, end }: Span): string {
  return file.text.slice(start, end);
}

/** As `file:line:column`. */
export function locationOf({ file, start }: Span): string {
  const { line, column } = file.lineAndColumn(start);
  return `${file.path}:${line}:${column}`;
}

export function placeOf({ file, start, end }: Span): Place {
  const { line, column } = file.lineAndColumn(start);
  const skipped = column > EXCERPT_LENGTH - EXCERPT_LEAD ? column - 1 - EXCERPT_LEAD : 0;
  const from = start - (column - 1) + skipped;
  const [source = ""] = file.text.slice(from, from + EXCERPT_LENGTH).split("\n", 1);
  const length = Math.max(1, Math.min(end, from + source.length) - start);
  return { file: file.path, line, column, length, source, ...(skipped > 0 && { skipped }) };
}
