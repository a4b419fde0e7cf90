import { sortedBy } from "./comparison.ts";
import { floatText } from "./numbers.ts";
import { hexEscape } from "./text.ts";
import { Dict, numberIn, type PyValue, sequenceIn, unsuitable } from "./values.ts";
import type { JinjaWork } from "./work.ts";
import { staysText } from "./yaml-scalars.ts";

/** The arguments of PyYAML's `dump()`. */
export interface PyYamlStyle {
  readonly indent: number;
  readonly width: number;
  /** Whether collections have brackets. With null, those have them that hold only scalars. */
  readonly isFlow: boolean | null;
  readonly sortsKeys: boolean;
  readonly marksStart: boolean;
  readonly marksEnd: boolean;
}

type Role = "item" | "key" | "value";
type Quote = "" | "'" | '"';

const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]|[\u2028\u2029]/u;
const NEVER_PLAIN = /^(?:[ #,[\]{}&*!|>'"%@`]|---|\.\.\.|[-?](?: |$))|:(?: |$)| #| $|\n/;
const ESCAPES: Readonly<Record<string, string>> = {
  "\0": "0",
  "\x07": "a",
  "\b": "b",
  "\t": "t",
  "\n": "n",
  "\v": "v",
  "\f": "f",
  "\r": "r",
  "\x1b": "e",
  '"': '"',
  "\\": "\\",
  "\x85": "N",
  "\u2028": "L",
  "\u2029": "P",
};
const MAX_SIMPLE_KEY_BYTES = 128;
const WORK_PER_CHARACTER = 8;

/** Writes YAML with the quotes, indentation and line breaks that Ansible's has, which the `yaml` library cannot. */
export function dumpYaml(value: PyValue, style: PyYamlStyle, work: JinjaWork): string {
  return new Writer(style, work).document(value);
}

class Writer {
  readonly #style: PyYamlStyle;
  readonly #work: JinjaWork;
  #text = "";
  #column = 0;
  /** Negative outside any collection. */
  #indent = -1;
  #isInFlow = false;
  /** Whether the next word needs no space before it. */
  #isSeparated = true;
  /** Whether the line has nothing so far but spaces and signs such as `-`. */
  #isIndenting = true;

  constructor(style: PyYamlStyle, work: JinjaWork) {
    const indent = style.indent > 1 && style.indent < 10 ? style.indent : 2;
    const width = style.width < 0 ? Infinity : style.width > indent * 2 ? style.width : 80;
    this.#style = { ...style, indent, width };
    this.#work = work;
  }

  document(value: PyValue): string {
    if (this.#style.marksStart) this.#word("---");
    this.#node(value, "item");
    this.#newLine();
    return this.#style.marksEnd ? `${this.#text}...\n` : this.#text;
  }

  #node(value: PyValue, role: Role): void {
    const [outerIndent, wasInFlow] = [this.#indent, this.#isInFlow];
    this.#work.nested(() => (isScalar(value) ? this.#scalar(value, role) : this.#collection(value, role)));
    [this.#indent, this.#isInFlow] = [outerIndent, wasInFlow];
  }

  #collection(value: PyValue, role: Role): void {
    const entries = value instanceof Dict ? this.#entriesOf(value) : undefined;
    const members = entries?.map(([, item]) => item) ?? sequenceIn(value);
    if (members === undefined) throw unsuitable("data", value);
    this.#work.members(members.length);
    const isFlow = this.#isInFlow || members.length === 0 || (this.#style.isFlow ?? members.every(isScalar));
    // A list below a key is not indented.
    if (isFlow || entries !== undefined || role !== "value" || this.#isIndenting) this.#deepen(isFlow);
    if (isFlow) this.#word(entries === undefined ? "[" : "{", true);
    this.#isInFlow = isFlow;
    for (const [index, member] of members.entries()) {
      if (isFlow && index > 0) this.#write(",");
      if (!isFlow || this.#isPastWidth()) this.#newLine();
      const key = entries?.[index]?.[0];
      if (key !== undefined) this.#key(key);
      else if (!isFlow) this.#sign("-");
      this.#node(member, key === undefined ? "item" : "value");
    }
    if (isFlow) this.#write(entries === undefined ? "]" : "}");
  }

  /** Keys of mixed types cannot be sorted, and keep their order. */
  #entriesOf(dict: Dict): (readonly [PyValue, PyValue])[] {
    const entries = dict.entries(this.#work);
    const canSort =
      entries.every(([key]) => typeof key === "string") ||
      entries.every(([key]) => numberIn(key) !== undefined);
    return this.#style.sortsKeys && canSort ? sortedBy(entries, ([key]) => key, false, this.#work) : entries;
  }

  #key(key: PyValue): void {
    if (typeof key !== "string" || (!key.includes("\n") && Buffer.byteLength(key) <= MAX_SIMPLE_KEY_BYTES)) {
      this.#node(key, "key");
      return this.#write(":");
    }
    this.#sign("?");
    this.#node(key, "value");
    if (!this.#isInFlow || this.#isPastWidth()) this.#newLine();
    this.#sign(":");
  }

  #scalar(value: string | bigint | number | boolean | null, role: Role): void {
    if (typeof value !== "string")
      return this.#word(typeof value === "number" ? floatScalar(value) : String(value));
    this.#work.spend(value.length * WORK_PER_CHARACTER);
    const quote = quoteFor(value, this.#isInFlow);
    this.#deepen(true);
    this.#word(quote);
    for (let index = 0; index < value.length; index++) {
      const character = String.fromCodePoint(value.codePointAt(index) ?? 0);
      const [before, after] = [value[index - 1], value[index + 1]];
      const mayFold =
        character === " " && role !== "key" && before !== undefined && before !== " " && after !== undefined;
      if (mayFold && this.#isPastWidth() && (after !== " " || quote === '"')) {
        this.#newLine();
        if (after === " ") this.#write("\\");
      } else if (quote === '"') this.#write(escaped(character));
      else if (character === "\n") this.#breakInQuotes(before, after);
      else this.#write(character === quote ? "''" : character);
      index += character.length - 1;
    }
    this.#write(quote);
  }

  /** Between single quotes one line break is read as a space, so a run of them gets one more. */
  #breakInQuotes(before: string | undefined, after: string | undefined): void {
    this.#text += before === "\n" ? "\n" : "\n\n";
    [this.#column, this.#isIndenting, this.#isSeparated] = [0, true, true];
    if (after !== "\n") this.#newLine();
  }

  #deepen(isFlow: boolean): void {
    this.#indent = this.#indent < 0 && !isFlow ? 0 : Math.max(0, this.#indent) + this.#style.indent;
  }

  #isPastWidth(): boolean {
    return this.#column > this.#style.width;
  }

  /** After a `-`, a collection starts on the same line. */
  #newLine(): void {
    const indent = Math.max(0, this.#indent);
    if (!this.#isIndenting || this.#column > indent || (this.#column === indent && !this.#isSeparated)) {
      this.#text += "\n";
      this.#column = 0;
    }
    this.#write(" ".repeat(indent - this.#column));
    this.#isIndenting = this.#isSeparated = true;
  }

  #sign(sign: string): void {
    const staysIndenting = this.#isIndenting && !this.#isInFlow;
    this.#word(sign);
    this.#isIndenting = staysIndenting;
  }

  #word(word: string, separates = false): void {
    this.#write(this.#isSeparated ? word : ` ${word}`);
    this.#isSeparated = separates;
  }

  #write(text: string): void {
    this.#work.characters(text.length);
    this.#text += text;
    this.#column += text.length;
    this.#isIndenting = this.#isSeparated = false;
  }
}

function isScalar(value: PyValue): value is string | bigint | number | boolean | null {
  return value === null || typeof value !== "object";
}

function floatScalar(number: number): string {
  return floatText(number)
    .replace(/^(-?\d)e/, "$1.0e")
    .replace(/inf|nan/, ".$&");
}

function quoteFor(text: string, isInFlow: boolean): Quote {
  if (UNPRINTABLE.test(text) || / \n|\n /.test(text)) return '"';
  return NEVER_PLAIN.test(text) || (isInFlow && /[,?[\]{}:]/.test(text)) || !staysText(text) ? "'" : "";
}

function escaped(character: string): string {
  const short = ESCAPES[character];
  if (short !== undefined) return `\\${short}`;
  return UNPRINTABLE.test(character)
    ? hexEscape(character).replace(/(?<=^..).*/, (digits) => digits.toUpperCase())
    : character;
}
