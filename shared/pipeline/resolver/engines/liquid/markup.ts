import { type Token, Tokenizer } from "liquidjs";
import { quoted } from "../../../diagnostics/wording.ts";
import { type TemplateSpan, marking, TemplateError } from "./error.ts";
import { type OperandKind, operandOf, signatureOf } from "./signatures.ts";

/** For what people bring along from Jinja. */
const ADVICE: ReadonlyMap<string, string> = new Map([
  ["in", "Write LIST contains ITEM."],
  ["not", "Put not before the comparison, as in: not LIST contains ITEM."],
  ["is", "An undefined variable is false in a condition, and equal to nil."],
  ["if", "Use an if tag."],
  ["|", "Filter the value in an assign tag first."],
]);

const ESCAPE = /\\(?:[bfnrtv\\'"0-7]|u[\da-fA-F]{4}|(.))/gs;
/** Liquid takes these for letters. */
const PASTED = /[\u2018-\u201f\u00ad\u200b\u200e\u200f\u2060\ufeff]/;
const JINJA_LOOP = /^loop\.(?:index0?|revindex0?|first|last)$/;

/**
 * Reads what stands in a tag or an output, word by word with Liquid's own tokenizer. Liquid stops or skips ahead at a
 * word that does not fit; here that is an error. A method that reads a value returns its token if it is a literal.
 */
export class Markup {
  readonly #words: Tokenizer;
  /** Whether `loop.last` and the like can only be meant as `forloop`. */
  readonly #refusesLoop: boolean;

  constructor(input: string, range?: [number, number], refusesLoop = false) {
    this.#words = new Tokenizer(input, undefined, undefined, range);
    this.#refusesLoop = refusesLoop;
  }

  atEnd(): boolean {
    this.#words.skipBlank();
    return this.#words.end();
  }

  end(): void {
    if (!this.atEnd()) throw this.unexpected();
  }

  /** Reads this character or word, if it comes next. */
  take(text: string): boolean {
    const words = this.#words;
    words.skipBlank();
    const start = words.p;
    if ((words.readIdentifier().content || (words.end() ? "" : words.read())) === text) return true;
    words.p = start;
    return false;
  }

  expect(text: string): void {
    if (!this.take(text)) throw this.unexpected();
  }

  name(): string {
    const name = this.#words.readNonEmptyIdentifier();
    if (name === undefined) throw this.unexpected();
    if (PASTED.test(name.content))
      throw new TemplateError("a name holds a typographic quote or an invisible character", { at: name });
    return name.content;
  }

  /** An expression and its filters. */
  filtered(): void {
    this.#filters(this.#expression());
  }

  /** The same, or `[]` and its filters. Only an `assign` takes that, as `nil`. */
  assigned(): void {
    const words = this.#words;
    words.skipBlank();
    if (words.peek() !== "[" || words.peek(1) !== "]") return this.filtered();
    words.advance(2);
    this.#filters(undefined);
  }

  value(): Literal | undefined {
    const words = this.#words;
    words.skipBlank();
    const start = words.p;
    const literal = words.readLiteral() ?? this.#string() ?? this.#number();
    if (literal !== undefined) return this.#keys() ? undefined : literal;
    if (this.take("(")) this.#range();
    else this.#variable(start);
    return undefined;
  }

  /** The error for whatever comes next. */
  unexpected(): TemplateError {
    const words = this.#words;
    if (this.atEnd()) return new TemplateError("a value is missing", { at: this.#span(words.N, words.N) });
    const [word = ""] = /^(?:[\w-]+|[!<=>]+|\S)/u.exec(words.remaining()) ?? [];
    const at = this.#span(words.p, words.N);
    const reason = `Liquid cannot read ${quoted(words.remaining())} here`;
    return new TemplateError(reason, { at, suggestion: ADVICE.get(word) });
  }

  #expression(): Literal | undefined {
    let result = this.#condition();
    while (this.take("and") || this.take("or")) result = void this.#condition();
    return result;
  }

  /** One comparison at most: Liquid would read `1 < x < 5` as `1 < (x < 5)`. */
  #condition(): Literal | undefined {
    let negated = false;
    while (this.#operator((operator) => operator === "not")) negated = true;
    const left = this.#operand();
    if (!this.#operator((operator) => !["and", "or", "not"].includes(operator)))
      return negated ? undefined : left;
    return void this.#operand();
  }

  #operand(): Literal | undefined {
    const start = this.#words.p;
    if (this.#words.readOperator() === undefined) return this.value();
    this.#words.p = start;
    throw this.unexpected();
  }

  #operator(fits: (operator: string) => boolean): boolean {
    const start = this.#words.p;
    const token = this.#words.readOperator();
    if (token !== undefined && fits(token.operator)) return true;
    this.#words.p = start;
    return false;
  }

  #filters(input: Literal | undefined): void {
    for (; this.take("|"); input = undefined) this.#filter(input);
  }

  #filter(input: Literal | undefined): void {
    this.#words.skipBlank();
    const start = this.#words.p;
    const filter = this.name();
    const { operands, required, named } = signatureOf(filter);
    const passed = [input];
    for (let more = this.take(":"); more; more = this.take(",") && !this.atEnd()) {
      if (named !== undefined && passed.length === operands.length && this.take(named)) {
        this.expect(":");
        this.value();
      } else if (passed.length < operands.length) passed.push(this.value());
      else if (!this.atEnd())
        throw this.#refuse(`${filter} has an argument too many`, this.#words.p, this.#words.N);
    }
    if (this.take(":")) throw this.#refuse(`${filter} takes no named argument`, start);
    if (passed.length <= required) throw this.#refuse(`${filter} lacks an argument`, start);
    for (const [index, kind] of operands.entries()) {
      const literal = passed[index];
      if (literal !== undefined) marking(literal, () => checkedOperand(filter, kind, literal.content));
    }
  }

  #string(): Literal | undefined {
    const token = this.#words.readQuoted();
    if (token === undefined) return undefined;
    const text = token.getText();
    const isClosed = text.slice(1).replace(/\\./gs, "").endsWith(text.charAt(0));
    if (!isClosed) throw new TemplateError("a string is not closed", { at: token });
    for (const { 0: escape, 1: unknown, index } of text.matchAll(ESCAPE)) {
      if (unknown === undefined) continue;
      const at = this.#span(token.begin + index, token.begin + index + escape.length);
      throw new TemplateError(`${escape} is no escape`, { at, suggestion: "Write a backslash as \\\\." });
    }
    return token;
  }

  #number(): Literal | undefined {
    const token = this.#words.readNumber();
    if (token === undefined) return undefined;
    const details = { at: token, suggestion: `Quote it: '${token.getText()}'.` };
    if (/^[-+]?0\d/.test(token.getText())) throw new TemplateError("a number has a leading zero", details);
    if (Math.abs(token.content) > Number.MAX_SAFE_INTEGER)
      throw new TemplateError("a number is too large to be exact", details);
    return token;
  }

  #range(): void {
    this.value();
    this.expect(".");
    this.expect(".");
    this.value();
    this.expect(")");
    this.#keys();
  }

  /** In a condition, a misspelt literal would pass as an undefined variable. */
  #variable(start: number): void {
    if (this.#words.peek() !== "[") this.name();
    this.#keys();
    const at = this.#span(start, this.#words.p);
    const text = at.input.slice(start, at.end);
    const refuse = (instead: string): TemplateError =>
      new TemplateError(`Liquid has no ${text}`, { at, suggestion: `Write ${instead}.` });
    if (text === "True" || text === "False") throw refuse(text.toLowerCase());
    if (/^\d+\.\d/.test(text)) throw refuse(`'${text}', in quotes`);
    if (this.#refusesLoop && JINJA_LOOP.test(text)) throw refuse(`for${text.replace("rev", "r")}`);
  }

  /** Reads any `.key` and `[key]`, and returns whether there was one. */
  #keys(): boolean {
    const words = this.#words;
    for (const start = words.p; ;) {
      if (words.peek() === "[") {
        words.advance();
        this.value();
        this.expect("]");
      } else if (words.peek() === "." && words.peek(1) !== ".") {
        words.advance();
        this.name();
      } else return words.p > start;
    }
  }

  #refuse(reason: string, begin: number, end = this.#words.p): TemplateError {
    return new TemplateError(reason, { at: this.#span(begin, end) });
  }

  #span(begin: number, end: number): TemplateSpan {
    return { input: this.#words.input, begin, end };
  }
}

type Literal = Token & { readonly content: unknown };

/** Like `operandOf`, and also reads a string that the filter is going to parse. */
export function checkedOperand(filter: string, kind: OperandKind, passed: unknown): unknown {
  const value = operandOf(filter, kind, passed);
  if (typeof value !== "string" || (kind !== "path" && kind !== "expression")) return value;
  const markup = new Markup(value);
  if (kind === "path") markup.value();
  else markup.filtered();
  markup.end();
  return value;
}
