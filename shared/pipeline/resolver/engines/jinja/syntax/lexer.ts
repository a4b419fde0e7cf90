import type { SourceFile, Span } from "../../../../diagnostics/span.ts";
import { quoted } from "../../../../diagnostics/wording.ts";
import { templateError } from "../error.ts";
import { literalPattern, unescaped } from "./escapes.ts";
import type { JinjaOptions } from "./options.ts";

type WordKind = "name" | "string" | "integer" | "float" | "operator";

export interface JinjaToken extends Span {
  /** `print` and `tag` open what `close` ends. */
  readonly kind: WordKind | "text" | "print" | "tag" | "close" | "end";
  readonly text: string;
}

const WORDS: readonly (readonly [WordKind, RegExp])[] = [
  ["float", /(?<!\.)\d[\d_]*(?:(?:\.\d[\d_]*)?e[-+]?\d+|\.\d[\d_]*)/iy],
  ["integer", /0b[01][01_]*|0o[0-7][0-7_]*|0x[\da-f][\da-f_]*|[1-9][\d_]*|0+/iy],
  ["name", /[\p{ID_Start}_]\p{ID_Continue}*/uy],
  ["operator", /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y],
];

const SPACE = /\s*/y;

/** Splits a template into text and the words inside its tags, and removes the whitespace that Jinja removes. */
export function tokensOf(file: SourceFile, start: number, options: JinjaOptions): JinjaToken[] {
  return new Lexer(file, start, options).run();
}

class Lexer {
  readonly #file: SourceFile;
  readonly #text: string;
  readonly #options: JinjaOptions;
  readonly #tokens: JinjaToken[] = [];
  readonly #patterns: Record<"open" | "raw" | "endRaw" | "endComment" | "endTag" | "endPrint", RegExp>;
  #position: number;

  constructor(file: SourceFile, start: number, options: JinjaOptions) {
    this.#file = file;
    this.#text =
      options.keep_trailing_newline || !file.text.endsWith("\n") ? file.text : file.text.slice(0, -1);
    this.#options = options;
    this.#position = start;
    const openers = [options.block_start_string, options.variable_start_string, options.comment_start_string];
    const [tag, endTag] = [
      literalPattern(options.block_start_string),
      literalPattern(options.block_end_string),
    ];
    const endPrint = literalPattern(options.variable_end_string);
    const closing = (end: string): string =>
      `(?:\\+${end}|-${end}\\s*|${end}${options.trim_blocks ? "\\n?" : ""})`;
    const longestFirst = openers.toSorted((a, b) => b.length - a.length).map(literalPattern);
    this.#patterns = {
      open: new RegExp(`(${longestFirst.join("|")})([-+]?)`, "g"),
      raw: new RegExp(`\\s*raw\\s*(?:-${endTag}\\s*|${endTag})`, "y"),
      endRaw: new RegExp(`${tag}([-+]?)\\s*endraw\\s*${closing(endTag)}`, "g"),
      endComment: new RegExp(closing(literalPattern(options.comment_end_string)), "g"),
      endTag: new RegExp(closing(endTag), "y"),
      endPrint: new RegExp(`-${endPrint}\\s*|${endPrint}`, "y"),
    };
  }

  run(): JinjaToken[] {
    const { variable_start_string: print, comment_start_string: comment } = this.#options;
    for (let found; (found = this.#find(this.#patterns.open)) !== null;) {
      const [whole, opener, sign] = found;
      this.#textBefore(found.index, sign, opener !== print);
      const opening = this.#span(found.index, (this.#position = found.index + whole.length));
      if (opener === print) this.#words("print", opening);
      else if (opener === comment) this.#skipPast(this.#patterns.endComment, opening, "comment");
      else if (this.#take(this.#patterns.raw) !== undefined) this.#raw(opening);
      else this.#words("tag", opening);
    }
    this.#textBefore(this.#text.length, "", false);
    return [...this.#tokens, { kind: "end", text: "", ...this.#span(this.#text.length, this.#text.length) }];
  }

  #textBefore(end: number, sign: string | undefined, mayStripIndent: boolean): void {
    const start = this.#position;
    let text = this.#text.slice(start, end);
    if (sign === "-") text = text.trimEnd();
    else if (sign !== "+" && mayStripIndent && this.#options.lstrip_blocks) {
      const lineStart = text.lastIndexOf("\n") + 1;
      const startsLine = lineStart > 0 || start === 0 || this.#text[start - 1] === "\n";
      if (startsLine && text.slice(lineStart).trim() === "") text = text.slice(0, lineStart);
    }
    if (text !== "")
      this.#tokens.push({ kind: "text", text: this.#withLineEnds(text), ...this.#span(start, end) });
  }

  #raw(opening: Span): void {
    const found = this.#find(this.#patterns.endRaw);
    if (found !== null) this.#textBefore(found.index, found[1], true);
    this.#skipPast(this.#patterns.endRaw, opening, "raw block");
  }

  #skipPast(end: RegExp, opening: Span, what: string): void {
    if (this.#find(end) === null) {
      const isShell = this.#text[opening.start - 1] === "$";
      const suggestion = isShell ? "Put a shell's ${#name} between {% raw %} and {% endraw %}." : undefined;
      throw templateError(`this ${what} is never closed`, opening, suggestion);
    }
    this.#position = end.lastIndex;
  }

  #words(kind: "print" | "tag", opening: Span): void {
    this.#tokens.push({ kind, text: "", ...opening });
    const closer = kind === "print" ? this.#patterns.endPrint : this.#patterns.endTag;
    for (let braces = 0; ;) {
      this.#take(SPACE);
      const start = this.#position;
      if (start >= this.#text.length) throw templateError("this tag is never closed", opening);
      // In `{{ {'a': {}} }}`, the first `}}` closes nothing but dicts.
      const closed = braces > 0 ? undefined : this.#take(closer)?.trimEnd();
      if (closed !== undefined)
        return void this.#tokens.push({
          kind: "close",
          text: closed,
          ...this.#span(start, start + closed.length),
        });
      const word = this.#word();
      if (word.kind === "operator") braces += Number(word.text === "{") - Number(word.text === "}");
      this.#tokens.push(word);
    }
  }

  #word(): JinjaToken {
    const start = this.#position;
    const first = String.fromCodePoint(this.#text.codePointAt(start) ?? 0);
    if (first === "'" || first === '"') return this.#string(first);
    for (const [kind, pattern] of WORDS) {
      const text = this.#take(pattern);
      if (text !== undefined) return { kind, text, ...this.#span(start, this.#position) };
    }
    const suggestion = /[\u2018-\u201f]/.test(first)
      ? "Use straight quotes, not typographic ones."
      : undefined;
    throw templateError(
      `${quoted(first)} has no meaning here`,
      this.#span(start, start + first.length),
      suggestion,
    );
  }

  #string(quote: string): JinjaToken {
    const start = this.#position;
    let end = start + 1;
    while (end < this.#text.length && this.#text[end] !== quote) end += this.#text[end] === "\\" ? 2 : 1;
    if (end >= this.#text.length)
      throw templateError("this string is never closed", this.#span(start, start + 1));
    this.#position = end + 1;
    const text = unescaped(this.#withLineEnds(this.#text.slice(start + 1, end)));
    return { kind: "string", text, ...this.#span(start, end + 1) };
  }

  #withLineEnds(text: string): string {
    return text.replaceAll("\n", this.#options.newline_sequence);
  }

  #find(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#position;
    return pattern.exec(this.#text);
  }

  #take(pattern: RegExp): string | undefined {
    const text = this.#find(pattern)?.[0];
    this.#position += text?.length ?? 0;
    return text;
  }

  #span(start: number, end: number): Span {
    return { file: this.#file, start, end };
  }
}
