import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Engines } from "../engines/engines.ts";
import type { Meter } from "../values/budget.ts";
import { scalarText } from "../values/text.ts";
import { Secret, type Value } from "../values/value.ts";

/** Stands around a secret's name in a line. It is one of Unicode's noncharacters, which no text holds. */
const SECRET_MARK = "\uffff";

const PATTERN_TOKEN =
  /\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\\d+|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\{[\d,]+\}|./gsu;

/** Content as text in which secrets are compared by their names. */
export function comparableText(content: Value): string {
  if (content instanceof Uint8Array) return Buffer.from(content).toString();
  if (!(content instanceof Secret)) return scalarText(content) ?? "";
  return content.parts
    .map((part) => (typeof part === "string" ? part : SECRET_MARK + part.name + SECRET_MARK))
    .join("");
}

export function linesOf(content: Value): string[] {
  const lines = comparableText(content)
    .replace(/^\ufeff/, "")
    .split(/\r?\n/);
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

/** A secret at the start of a line may be any number of lines. */
export function mayBeAnyLines(line: string): boolean {
  return line.startsWith(SECRET_MARK);
}

/** Finds the lines that a pattern matches, without trying it on each: a file may have hundreds of both. */
export class LineSearch {
  readonly #lines: ReadonlyMap<number, string>;
  readonly #text: string;
  readonly #engines: Engines;

  constructor(lines: Iterable<string>, engines: Engines) {
    const byOffset = new Map<number, string>();
    let text = "";
    for (const line of lines) {
      byOffset.set(text.length, line);
      text += `${line.toLowerCase()}\n`;
    }
    this.#lines = byOffset;
    this.#text = text;
    this.#engines = engines;
  }

  /** The first line that is not spared, and matches whatever its secrets are. It gives up when the budget is spent. */
  find(pattern: string, spared: ReadonlySet<string>, meter: Meter): string | undefined {
    try {
      for (const line of this.#holding(requiredText(pattern).toLowerCase(), meter)) {
        if (spared.has(line)) continue;
        const [known = ""] = line.split(SECRET_MARK, 1);
        if (known !== line && /\$|\\[bBz]/.test(pattern)) continue;
        if (this.#engines.get("re2").capture(known, pattern, meter) !== null) return line;
      }
    } catch (error) {
      if (!(error instanceof DiagnosticError)) throw error;
    }
    return undefined;
  }

  *#holding(part: string, { budget, span }: Meter): Generator<string> {
    const text = this.#text;
    budget.spend(text.length >> 6, span);
    for (
      let at = text.indexOf(part);
      at >= 0 && at < text.length;
      at = text.indexOf(part, text.indexOf("\n", at) + 1)
    ) {
      budget.spend(1, span);
      yield this.#lines.get(at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1) ?? "";
    }
  }
}

/** The longest plain text that every match of a pattern holds, apart from case. It may be empty. */
export function requiredText(pattern: string): string {
  if (pattern.includes("\\Q")) return "";
  const runs = [""];
  let depth = 0;
  for (const token of pattern.match(PATTERN_TOKEN) ?? []) {
    if (token === "|" && depth === 0) return "";
    depth += Number(token === "(") - Number(token === ")");
    const run = runs.pop() ?? "";
    if (depth === 0 && /^(?:[\w =:/#,-]|\\[^\w\s])$/.test(token)) runs.push(run + token.slice(-1));
    else runs.push(/^[*?{]/.test(token) ? run.slice(0, -1) : run, "");
  }
  return runs.reduce((longest, run) => (run.length > longest.length ? run : longest));
}
