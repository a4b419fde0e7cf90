import type { DiagnosticError } from "../../../../diagnostics/error.ts";
import type { Span } from "../../../../diagnostics/span.ts";
import { quoted } from "../../../../diagnostics/wording.ts";
import { templateError } from "../error.ts";
import type { JinjaToken } from "./lexer.ts";

/** Tags and brackets inside each other. Each level takes a dozen frames of the parser's stack. */
const MAX_NESTING = 100;

/** The parser's position in a template's tokens. */
export class JinjaCursor {
  readonly #tokens: readonly JinjaToken[];
  #index = 0;
  #nesting = 0;

  constructor(tokens: readonly JinjaToken[]) {
    this.#tokens = tokens;
  }

  /** Past the last token, which is of the kind `end`, it gives that one. */
  peek(offset = 0): JinjaToken {
    return this.#tokens[Math.min(this.#index + offset, this.#tokens.length - 1)] as JinjaToken;
  }

  next(): JinjaToken {
    this.#index++;
    return this.peek(-1);
  }

  /** Whether a token is this name or operator. */
  sees(word: string, offset = 0): boolean {
    const { kind, text } = this.peek(offset);
    return text === word && (kind === "name" || kind === "operator");
  }

  /** Skips these words if they all come next. */
  accept(...words: string[]): boolean {
    const found = words.every((word, offset) => this.sees(word, offset));
    if (found) this.#index += words.length;
    return found;
  }

  acceptAny<Word extends string>(words: readonly Word[]): Word | undefined {
    return words.find((word) => this.accept(word));
  }

  expect(word: string): void {
    if (!this.accept(word)) throw this.unexpected(quoted(word));
  }

  name(): string {
    if (this.peek().kind !== "name") throw this.unexpected("a name");
    return this.next().text;
  }

  close(): void {
    if (this.peek().kind !== "close") throw this.unexpected("the end of the tag");
    this.next();
  }

  /** Items with commas between them, and perhaps after them, up to a closing bracket. */
  listUntil<T>(closer: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(closer)) {
      items.push(item());
      if (!this.accept(",") && !this.sees(closer)) throw this.unexpected(`',' or ${quoted(closer)}`);
    }
    return items;
  }

  /** From the start of `first` to the end of the last token that was read. */
  since({ file, start }: Span): Span {
    return { file, start, end: this.peek(-1).end };
  }

  nested<T>(parse: () => T): T {
    if (++this.#nesting > MAX_NESTING) throw templateError("it is nested too deeply", this.peek());
    const result = parse();
    this.#nesting--;
    return result;
  }

  unexpected(wanted: string): DiagnosticError {
    const token = this.peek();
    const found = token.kind === "string" ? "a string" : quoted(token.text);
    const isLiquid = this.sees(":") && this.sees("|", -2);
    const suggestion = isLiquid
      ? "That is Liquid. In a policy with a mosa.yaml, a .j2 file is Jinja: write filter(argument)."
      : undefined;
    return templateError(`expected ${wanted}, but found ${found}`, token, suggestion);
  }
}
