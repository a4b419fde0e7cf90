import type { SourceFile, Span } from "../diagnostics/span.ts";
import { endOfWord, isDigit, startsWord, unescaped } from "./characters.ts";

const SYMBOLS = [
  "{",
  "}",
  "[",
  "]",
  "(",
  ")",
  ",",
  ":",
  ".",
  "+",
  "-",
  "*",
  "/",
  "%",
  "<",
  ">",
  "=",
  "!",
  "|",
  "?",
] as const;
const PAIRS = ["=>", "==", "!=", "<=", ">=", "&&", "||", "??"] as const;

export type TokenKind =
  | (typeof SYMBOLS)[number]
  | (typeof PAIRS)[number]
  | "word"
  | "variable"
  | "number"
  | "string"
  /** A double-quoted string with a `$` in it, which the parser takes apart. */
  | "interpolation"
  | "unterminated"
  | "stray"
  | "end";

const SYMBOL_BY_CODE = new Map(SYMBOLS.map((symbol) => [symbol.charCodeAt(0), symbol]));
const PAIR_BY_CODES = new Map(PAIRS.map((pair) => [codesAt(pair, 0), pair]));

/** Two characters as one number. */
function codesAt(text: string, start: number): number {
  return (text.charCodeAt(start) << 16) | text.charCodeAt(start + 1);
}

const TAB = 9;
const NEWLINE = 10;
const SPACE = 32;
const DOUBLE_QUOTE = 34;
const HASH = 35;
const DOLLAR = 36;
const SINGLE_QUOTE = 39;
const STAR = 42;
const DOT = 46;
const SLASH = 47;
const COLON = 58;
const BACKSLASH = 92;

/** Keeps the current token in its own fields, so that a large manifest allocates no token objects. */
export class Lexer {
  readonly file: SourceFile;
  readonly comments: Span[] = [];
  token: TokenKind = "end";
  /** The text of a word or number, a variable's name, or a string's content. */
  value = "";
  start = 0;
  end = 0;
  /** Where the token before this one ended. */
  previousEnd = 0;
  /** How many braces the tokens before this one left open. */
  braces = 0;
  readonly #text: string;

  constructor(file: SourceFile) {
    this.file = file;
    this.#text = file.text;
    this.advance();
  }

  get span(): Span {
    return { file: this.file, start: this.start, end: this.end };
  }

  advance(): void {
    if (this.token === "{") this.braces++;
    else if (this.token === "}") this.braces--;
    this.previousEnd = this.end;
    this.start = this.#skipBlanks(this.end);
    this.token = this.#scan(this.start);
  }

  /** Drops the current token, and reads the one at or after an offset. */
  resumeAt(offset: number): void {
    this.token = "end";
    this.end = offset;
    this.advance();
  }

  #skipBlanks(from: number): number {
    const text = this.#text;
    let offset = from;
    while (offset < text.length) {
      const code = text.charCodeAt(offset);
      if (code === SPACE || code === NEWLINE || code === TAB) offset++;
      else if (code === HASH || code === SLASH) {
        const end = this.#endOfComment(offset);
        if (end === undefined) break;
        this.comments.push({ file: this.file, start: offset, end });
        offset = end;
      } else break;
    }
    return offset;
  }

  #endOfComment(start: number): number | undefined {
    const text = this.#text;
    if (text.startsWith("/*", start)) {
      const close = text.indexOf("*/", start + 2);
      return close < 0 ? undefined : close + 2;
    }
    if (text[start] !== "#" && text[start + 1] !== "/") return undefined;
    const newline = text.indexOf("\n", start);
    return newline < 0 ? text.length : newline;
  }

  #scan(start: number): TokenKind {
    const text = this.#text;
    if (start >= text.length) return this.#endAt("end", start);
    const code = text.charCodeAt(start);
    if (startsWord(code)) return this.#word(start);
    if (code === SINGLE_QUOTE) return this.#rawString(start);
    if (code === DOUBLE_QUOTE) return this.#quotedString(start);
    if (isDigit(code)) return this.#number(start);
    if (code === DOLLAR && startsWord(text.charCodeAt(start + 1))) {
      return this.#withValue("variable", start + 1, endOfWord(text, start + 1));
    }
    if (code === SLASH && text.charCodeAt(start + 1) === STAR) {
      return this.#endAt("unterminated", text.length);
    }
    return this.#symbol(code, start);
  }

  #symbol(code: number, start: number): TokenKind {
    const pair = PAIR_BY_CODES.get(codesAt(this.#text, start));
    if (pair !== undefined) return this.#endAt(pair, start + 2);
    return this.#endAt(SYMBOL_BY_CODE.get(code) ?? "stray", start + 1);
  }

  #word(start: number): TokenKind {
    const text = this.#text;
    let end = endOfWord(text, start);
    while (text.charCodeAt(end) === COLON && text[end + 1] === ":" && endOfWord(text, end + 2) > end + 2) {
      end = endOfWord(text, end + 2);
    }
    return this.#withValue("word", start, end);
  }

  /** Includes trailing letters and dots, as in `30s` or `1.2.3`, so that the error can quote the whole token. */
  #number(start: number): TokenKind {
    const text = this.#text;
    let end = endOfWord(text, start);
    while (text.charCodeAt(end) === DOT && isDigit(text.charCodeAt(end + 1))) end = endOfWord(text, end + 1);
    return this.#withValue("number", start, end);
  }

  #rawString(start: number): TokenKind {
    const close = this.#text.indexOf("'", start + 1);
    if (close < 0) return this.#endAt("unterminated", this.#text.length);
    this.value = this.#text.slice(start + 1, close);
    return this.#endAt("string", close + 1);
  }

  #quotedString(start: number): TokenKind {
    const text = this.#text;
    let interpolates = false;
    for (let offset = start + 1; offset < text.length; offset++) {
      const code = text.charCodeAt(offset);
      if (code === BACKSLASH) offset++;
      else if (code === DOLLAR) interpolates = true;
      else if (code === DOUBLE_QUOTE) {
        if (!interpolates) this.value = unescaped(text.slice(start + 1, offset));
        return this.#endAt(interpolates ? "interpolation" : "string", offset + 1);
      }
    }
    return this.#endAt("unterminated", text.length);
  }

  #withValue(token: TokenKind, start: number, end: number): TokenKind {
    this.value = this.#text.slice(start, end);
    return this.#endAt(token, end);
  }

  #endAt(token: TokenKind, end: number): TokenKind {
    this.end = end;
    return token;
  }
}
