import { TextBuilder } from "../../../values/text.ts";
import { Secret } from "../../../values/value.ts";
import { floatText } from "./numbers.ts";
import { Dict, type PyValue, sequenceIn, Tuple, Undefined, unsuitable } from "./values.ts";
import type { JinjaWork } from "./work.ts";

const SURROGATE = /[\ud800-\udfff]/;
/** Python also escapes what is unassigned, but that differs between versions of Node. */
const ESCAPED = /[\\'\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}]|(?! )\p{Zs}/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = {
  "\\": "\\\\",
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
};
// oxlint-disable-next-line no-control-regex
const AFTER_LINE_END = /(?<=[\n\v\f\x1c-\x1e\x85\u2028\u2029]|\r(?!\n))/;
// oxlint-disable-next-line no-control-regex
const LINE_END = /(?:\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029])$/;

/** Python's `str()`. */
export function str(value: PyValue, work: JinjaWork): string {
  if (typeof value === "string") return work.read(value);
  return value instanceof Undefined ? value.use("") : repr(value, work);
}

/** Python's `repr()`. */
export function repr(value: PyValue, work: JinjaWork): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return floatText(value);
  if (typeof value === "string") return stringLiteral(value, work);
  const inner = (item: PyValue): string => work.nested(() => repr(item, work));
  if (value instanceof Dict) {
    const entries = value.entries(work).map(([key, item]) => `${inner(key)}: ${inner(item)}`);
    return `{${joined(entries, ", ", work)}}`;
  }
  const items = sequenceIn(value);
  if (items === undefined) throw unsuitable("a value that can be printed", value);
  work.members(items.length);
  const text = joined(items.map(inner), ", ", work);
  return value instanceof Tuple ? `(${text}${items.length === 1 ? "," : ""})` : `[${text}]`;
}

function stringLiteral(text: string, work: JinjaWork): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const escape = (character: string): string => {
    if (character === "'") return quote === "'" ? "\\'" : "'";
    return SHORT_ESCAPES[character] ?? hexEscape(character);
  };
  return quote + replaced(text, ESCAPED, escape, work) + quote;
}

/** Such as `\x7f` or `\u2028`. */
export function hexEscape(character: string): string {
  const digits = (character.codePointAt(0) ?? 0).toString(16);
  if (digits.length <= 2) return `\\x${digits.padStart(2, "0")}`;
  return digits.length <= 4 ? `\\u${digits.padStart(4, "0")}` : `\\U${digits.padStart(8, "0")}`;
}

/** Replaces each match of one of our own global patterns, and charges as the text grows. */
export function replaced(
  text: string,
  pattern: RegExp,
  replace: (match: string, groups: readonly (string | undefined)[]) => string,
  work: JinjaWork,
): string {
  work.characters(text.length);
  let [result, end] = ["", 0];
  for (const match of text.matchAll(pattern)) {
    const replacement = replace(match[0], match.slice(1));
    work.members(1);
    work.characters(replacement.length);
    result += text.slice(end, match.index) + replacement;
    end = match.index + match[0].length;
  }
  return result + text.slice(end);
}

export function joined(pieces: readonly string[], separator: string, work: JinjaWork): string {
  work.characters(
    pieces.reduce((length, piece) => length + separator.length + piece.length, -separator.length),
  );
  return pieces.join(separator);
}

/** Joins the `str()` of each value. With a secret among them, the result is one too. */
export function concatenated(
  values: readonly PyValue[],
  separator: string,
  work: JinjaWork,
): string | Secret {
  const pieces = values.map((value) => (value instanceof Secret ? value : str(value, work)));
  if (pieces.every((piece) => typeof piece === "string")) return joined(pieces, separator, work);
  const builder = new TextBuilder(work);
  for (const [index, piece] of pieces.entries()) {
    if (index > 0) builder.add(separator);
    builder.add(piece);
  }
  return builder.finish();
}

export function repeated(text: string, count: number, work: JinjaWork): string {
  if (text === "" || count <= 0) return "";
  work.characters(text.length * count);
  return text.repeat(count);
}

/** Python counts code points, where JavaScript counts UTF-16 units. */
export function codePoints(text: string, work: JinjaWork): string | string[] {
  if (!SURROGATE.test(work.read(text))) return text;
  work.members(text.length);
  return Array.from(text);
}

export function compareText(a: string, b: string): number {
  if (SURROGATE.test(a) || SURROGATE.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return Number(a > b) - Number(a < b);
}

/** Splits in a way that cannot build more parts than the budget allows. */
export function partsOf(text: string, separator: string | RegExp, work: JinjaWork): string[] {
  const parts = work.read(text).split(separator, Math.max(1, Math.ceil(work.budget.left / 8)));
  work.members(parts.length);
  return parts;
}

/** Python's `splitlines()`. */
export function linesOf(text: string, keepsEnds: boolean, work: JinjaWork): string[] {
  work.characters(text.length);
  const lines = text === "" ? [] : partsOf(text, AFTER_LINE_END, work);
  return keepsEnds ? lines : lines.map((line) => line.replace(LINE_END, ""));
}
