import { joined, type LineRule, split } from "./lines.ts";

/** A line, and where it stood among the unrelated ones. Texts have one character to a byte. */
type PlacedLine = {
  readonly raw: string;
  /** How many unrelated lines came before it, and the last of them. */
  readonly index: number;
  readonly follows: string | null;
};

/** The lines of a file that a rule concerns. */
export type PlacedLines = {
  readonly lines: readonly PlacedLine[];
  /** The file's last line, if it had no line break. */
  readonly unterminated: string | null;
};

export function placedLines(content: Buffer | undefined, rule: LineRule): PlacedLines {
  const file = split(content, rule);
  const lines: PlacedLine[] = [];
  let [index, follows]: [number, string | null] = [0, null];
  for (const { raw, kind } of file.lines) {
    if (kind === "unrelated") [index, follows] = [index + 1, raw];
    else lines.push({ raw, index, follows });
  }
  const last = file.rest === "" ? file.lines.at(-1)?.raw : undefined;
  return { lines, unterminated: last === undefined || last.endsWith("\n") ? null : last };
}

/** Puts earlier lines in place of those that the rule concerns now. The rest of the file may have changed since. */
export function withPlacedLines(content: Buffer | undefined, rule: LineRule, earlier: PlacedLines): Buffer {
  const file = split(content, rule);
  const unrelated = file.lines.flatMap(({ raw, kind }) => (kind === "unrelated" ? [raw] : []));
  // Mosa's line took the place of the first one.
  const [replacement] = placedLines(content, rule).lines;
  const gaps = Array.from({ length: unrelated.length + 1 }, (): string[] => []);
  earlier.lines.forEach((line, position) => {
    gaps[position === 0 && replacement ? replacement.index : gapFor(line, unrelated)]?.push(line.raw);
  });
  const lines = gaps.flatMap((gap, index) => [...gap, ...unrelated.slice(index, index + 1)]);
  const isLast = (index: number): boolean => index === lines.length - 1 && file.rest === "";
  return joined(
    file,
    lines.map((raw, index) => {
      if (!isLast(index)) return raw.endsWith("\n") ? raw : `${raw}\n`;
      return withoutEnding(raw) === earlier.unterminated ? earlier.unterminated : raw;
    }),
  );
}

/** After the line that it followed, nearest to where that was. If that is gone, at the same number. */
function gapFor({ index, follows }: PlacedLine, unrelated: readonly string[]): number {
  const gaps = unrelated.flatMap((raw, at) => (raw === follows ? [at + 1] : []));
  const [nearest] = gaps.sort((a, b) => Math.abs(a - index) - Math.abs(b - index));
  return nearest ?? Math.min(index, unrelated.length);
}

function withoutEnding(raw: string): string {
  return raw.replace(/\r?\n$/, "");
}
