import { quoted } from "../../../../diagnostics/wording.ts";
import { JinjaError } from "../error.ts";
import { braceFormat } from "./format.ts";
import { type PyFunctions, takes } from "./signature.ts";
import { sliceOf } from "./slices.ts";
import { codePoints, concatenated, joined, linesOf, partsOf, repeated, replaced } from "./text.ts";
import {
  asCount,
  asString,
  isTrue,
  itemsOf,
  type PyFunction,
  type PyValue,
  Tuple,
  typeName,
  unsuitable,
} from "./values.ts";
import type { JinjaWork } from "./work.ts";

type Side = "left" | "right" | "both";

/** A method of strings. The string is its first argument. */
function method(
  signature: string,
  run: (work: JinjaWork, text: string, ...values: PyValue[]) => PyValue,
): PyFunction {
  return takes(`self ${signature}`, (work, text, ...values) => run(work, asString(text, work), ...values));
}

/** The methods of Python's `str`. */
export const STRING_METHODS = {
  lower: method("", (_, text) => text.toLowerCase()),
  casefold: method("", (_, text) => text.toUpperCase().toLowerCase()),
  upper: method("", (_, text) => text.toUpperCase()),
  capitalize: method("", (_, text) => capitalized(text)),
  title: method("", (work, text) => replaced(text, /\p{Cased}+/gu, capitalized, work)),
  swapcase: method("", (work, text) => replaced(text, /\p{Cased}/gu, swapped, work)),
  strip: stripping("both"),
  lstrip: stripping("left"),
  rstrip: stripping("right"),
  removeprefix: method("prefix", (work, text, prefix) => {
    const start = asString(prefix, work);
    return text.startsWith(start) ? text.slice(start.length) : text;
  }),
  removesuffix: method("suffix", (work, text, suffix) => {
    const end = asString(suffix, work);
    return text.endsWith(end) ? text.slice(0, text.length - end.length) : text;
  }),
  split: method("sep? maxsplit?", (work, text, sep = null, limit = -1n) =>
    split(text, sep, asCount(limit), work),
  ),
  rsplit: method("sep? maxsplit?", (work, text, sep = null, limit = -1n) => {
    const backwards = (value: PyValue): string =>
      asString(sliceOf(asString(value, work), [null, null, -1n], work), work);
    return split(backwards(text), sep === null ? null : backwards(sep), asCount(limit), work)
      .map(backwards)
      .reverse();
  }),
  splitlines: method("keepends?", (work, text, keepsEnds = false) => linesOf(text, isTrue(keepsEnds), work)),
  partition: partitioning("left"),
  rpartition: partitioning("right"),
  join: method("iterable", (work, text, iterable) => {
    const items = itemsOf(iterable, work);
    for (const item of items) if (typeName(item) !== "str") throw unsuitable("strings to join", item);
    return concatenated(items, text, work);
  }),
  replace: method("old new count?", (work, text, old, replacement, count = -1n) =>
    replace(text, asString(old, work), asString(replacement, work), asCount(count), work),
  ),
  startswith: affixTest((text, affix) => text.startsWith(affix)),
  endswith: affixTest((text, affix) => text.endsWith(affix)),
  find: searching("left", false),
  rfind: searching("right", false),
  index: searching("left", true),
  rindex: searching("right", true),
  count: method("sub start? end?", (work, text, sub, start = null, end = null) => {
    const [part, wanted] = [within(text, start, end, work), asString(sub, work)];
    return BigInt(wanted === "" ? codePoints(part, work).length + 1 : partsOf(part, wanted, work).length - 1);
  }),
  ljust: padding("right"),
  rjust: padding("left"),
  center: padding("both"),
  zfill: method("width", (work, text, width) => {
    const zeros = repeated("0", asCount(width) - codePoints(text, work).length, work);
    return /^[-+]/.test(text) ? text.slice(0, 1) + zeros + text.slice(1) : zeros + text;
  }),
  format: (work, [text = null, ...values], keywords) =>
    braceFormat(asString(text, work), values, keywords, work),
  isdigit: consistsOf(/\P{Nd}/u),
  isdecimal: consistsOf(/\P{Nd}/u),
  isnumeric: consistsOf(/\P{N}/u),
  isalpha: consistsOf(/\P{L}/u),
  isalnum: consistsOf(/[^\p{L}\p{N}]/u),
  isspace: consistsOf(/\S/),
  isascii: method("", (_, text) => !/\P{ASCII}/u.test(text)),
  islower: method("", (_, text) => text === text.toLowerCase() && text !== text.toUpperCase()),
  isupper: method("", (_, text) => text === text.toUpperCase() && text !== text.toLowerCase()),
} satisfies PyFunctions;

export function capitalized(text: string): string {
  const [first = ""] = text;
  return first.toUpperCase() + text.slice(first.length).toLowerCase();
}

function swapped(character: string): string {
  return character === character.toLowerCase() ? character.toUpperCase() : character.toLowerCase();
}

/** A negative count replaces all. */
export function replace(
  text: string,
  old: string,
  replacement: string,
  count: number,
  work: JinjaWork,
): string {
  const parts = old === "" ? ["", ...(itemsOf(text, work) as string[]), ""] : partsOf(text, old, work);
  return joined(limited(parts, old, count), replacement, work);
}

/** Rejoins the parts that lie past so many splits. */
function limited(parts: string[], separator: string, splits: number): string[] {
  if (splits < 0 || splits >= parts.length - 1) return parts;
  return [...parts.slice(0, splits), parts.slice(splits).join(separator)];
}

function split(text: string, separator: PyValue, splits: number, work: JinjaWork): string[] {
  if (separator !== null) {
    const between = separatorIn(separator, work);
    return limited(partsOf(text, between, work), between, splits);
  }
  const words: string[] = [];
  for (const word of text.matchAll(/\S+/g)) {
    work.members(1);
    if (words.length === splits) return [...words, text.slice(word.index)];
    words.push(word[0]);
  }
  return words;
}

function separatorIn(value: PyValue, work: JinjaWork): string {
  if (value === "") throw new JinjaError("the separator is empty");
  return asString(value, work);
}

function stripping(side: Side): PyFunction {
  return method("chars?", (work, text, chars = null) => {
    if (chars === null)
      return side === "both" ? text.trim() : side === "left" ? text.trimStart() : text.trimEnd();
    const unwanted = new Set(itemsOf(asString(chars, work), work));
    const points = codePoints(text, work);
    let [start, end] = [0, points.length];
    if (side !== "right") while (start < end && unwanted.has(points[start] ?? "")) start++;
    if (side !== "left") while (end > start && unwanted.has(points[end - 1] ?? "")) end--;
    work.spend(points.length - (end - start));
    return within(text, BigInt(start), BigInt(end), work);
  });
}

function partitioning(from: Side): PyFunction {
  return method("sep", (work, text, separator) => {
    const between = separatorIn(separator, work);
    const index = indexIn(text, between, from, work);
    if (index < 0) return new Tuple(from === "left" ? [text, "", ""] : ["", "", text]);
    return new Tuple([text.slice(0, index), between, text.slice(index + between.length)]);
  });
}

function indexIn(text: string, wanted: string, from: Side, work: JinjaWork): number {
  if (from === "left") return text.indexOf(wanted);
  // Searching backwards compares at every position.
  work.spend(Math.floor((text.length * wanted.length) / 64));
  return text.lastIndexOf(wanted);
}

function within(text: string, start: PyValue, end: PyValue, work: JinjaWork): string {
  return start === null && end === null ? text : asString(sliceOf(text, [start, end], work), work);
}

function affixTest(test: (text: string, affix: string) => boolean): PyFunction {
  return method("affix start? end?", (work, text, affix, start = null, end = null) => {
    const part = within(text, start, end, work);
    return (affix instanceof Tuple ? affix.items : [affix]).some((each) => test(part, asString(each, work)));
  });
}

function searching(from: Side, mustFind: boolean): PyFunction {
  return method("sub start? end?", (work, text, sub, start = null, end = null) => {
    const [part, wanted] = [within(text, start, end, work), asString(sub, work)];
    const index = indexIn(part, wanted, from, work);
    if (index < 0 && mustFind) throw new JinjaError(`${quoted(text)} does not contain ${quoted(wanted)}`);
    const skipped = start === null ? "" : within(text, null, start, work);
    return BigInt(index < 0 ? -1 : codePoints(skipped + part.slice(0, index), work).length);
  });
}

function padding(side: Side): PyFunction {
  return method("width fillchar?", (work, text, width, fill = " ") => {
    const character = asString(fill, work);
    if (codePoints(character, work).length !== 1) throw unsuitable("one character to fill with", fill);
    const gap = Math.max(0, asCount(width) - codePoints(text, work).length);
    const centered = Math.floor(gap / 2) + (gap & asCount(width) & 1);
    const before = side === "both" ? centered : side === "left" ? gap : 0;
    return repeated(character, before, work) + text + repeated(character, gap - before, work);
  });
}

function consistsOf(other: RegExp): PyFunction {
  return method("", (_, text) => text !== "" && !other.test(text));
}
