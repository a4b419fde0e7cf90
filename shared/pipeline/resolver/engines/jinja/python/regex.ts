import { quoted } from "../../../../diagnostics/wording.ts";
import { JinjaError } from "../error.ts";
import { unescaped } from "../syntax/escapes.ts";
import { replaced } from "./text.ts";
import type { JinjaWork } from "./work.ts";

export interface PyMatch {
  readonly start: number;
  readonly end: number;
  /** The whole match, and then each group. One that took no part is null. */
  readonly groups: readonly (string | null)[];
  readonly names: Readonly<Record<string, number>>;
}

export interface PyPattern {
  readonly source: string;
  readonly ignoresCase?: boolean;
  readonly isMultiline?: boolean;
  /** Where it must match. By default that is anywhere. */
  readonly anchor?: "start" | "whole" | undefined;
}

/** An escape, a class, or one of the signs that RE2 reads otherwise. */
const PIECE = /\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\$|\{,(?=\d+\})/gs;
const UNICODE_CLASSES: Readonly<Record<string, string>> = {
  w: String.raw`\pL\pN_`,
  d: String.raw`\p{Nd}`,
  s: String.raw`\s\v\pZ`,
};
const FINAL_NEWLINE = "final_newline_";
const REFERENCE = /\\(?:g<([^<>]*)>|([1-9]\d?)|0[0-7]{0,2}|.)/gs;
const MATCH_WORK = 50;
const COMPILING_WORK = 30;

/** The matches of a Python pattern, one after the other. RE2 finds each in linear time. */
export function* matchesOf(pattern: PyPattern, text: string, work: JinjaWork): Generator<PyMatch> {
  const compiled = work.re2.compile(translated(pattern, text, work), work);
  const numbers = Object.entries(compiled.namedGroups());
  const markers = numbers.filter(([name]) => name.startsWith(FINAL_NEWLINE)).map(([, number]) => number);
  const own = Array.from({ length: compiled.groupCount() + 1 }, (_, number) => number).filter(
    (number) => !markers.includes(number),
  );
  const names = Object.fromEntries(numbers.map(([name, number]) => [name, own.indexOf(number)]));
  const matcher = compiled.matcher(text);
  const size = compiled.programSize();
  work.spend((text.length + COMPILING_WORK) * size);
  // Past a match, a search reads on while a better one is possible. In `a.*b|a` that is to the end, every time.
  const overrun = /[*+{]./s.test(pattern.source) ? Infinity : size;
  for (let from = 0; from <= text.length;) {
    work.spend(MATCH_WORK + Math.floor((Math.min(overrun, text.length - from) * size) / 4));
    if (!matcher.find(from)) return;
    const last = text.length - Number(markers.some((number) => matcher.start(number) >= 0));
    const [start, end] = [matcher.start(), Math.min(matcher.end(), last)];
    work.members(own.length);
    const groups = own.map((number) =>
      matcher.start(number) < 0
        ? null
        : text.slice(matcher.start(number), Math.min(matcher.end(number), last)),
    );
    yield { start, end, groups, names };
    from = end > start ? end : end + ((text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1);
  }
}

/** A group by its number or its name. */
export function groupOf({ groups, names }: PyMatch, reference: string): string | null {
  const group = groups[/^\d+$/.test(reference) ? Number(reference) : (names[reference] ?? -1)];
  if (group === undefined) throw new JinjaError(`the pattern has no group ${quoted(reference)}`);
  return group;
}

/** Python's `re.sub()`. A count of 0 replaces all. */
export function substituted(
  pattern: PyPattern,
  replacement: string,
  text: string,
  count: number,
  work: JinjaWork,
): string {
  let [result, end, done] = ["", 0, 0];
  for (const match of matchesOf(pattern, text, work)) {
    const expand = (whole: string, [name, number]: readonly (string | undefined)[]): string => {
      const reference = name ?? number;
      if (reference !== undefined) return groupOf(match, reference) ?? "";
      if (/^\\(?![abfnrtv])[a-zA-Z]/.test(whole))
        throw new JinjaError(`${whole} means nothing in a replacement`);
      return /['"\n]/.test(whole) ? whole : unescaped(whole);
    };
    result += text.slice(end, match.start) + replaced(replacement, REFERENCE, expand, work);
    end = match.end;
    if (++done === count) break;
  }
  return result + text.slice(end);
}

function translated(
  { source, ignoresCase, isMultiline, anchor }: PyPattern,
  text: string,
  work: JinjaWork,
): string {
  work.re2.allow(source, work);
  const isUnicode = /\P{ASCII}/u.test(work.read(text));
  // Python's `$` also matches before a final newline. RE2 cannot look ahead, so a group marks that it was read.
  const marksNewline = text.endsWith("\n") && !isMultiline && !/^\(\?[a-z]*m/.test(source);
  const escape = (piece: string, isInClass: boolean): string => {
    const letter = piece.slice(1);
    const members = isUnicode ? UNICODE_CLASSES[letter.toLowerCase()] : undefined;
    if (members === undefined) return letter === "Z" ? "\\z" : piece;
    const isNegated = letter !== letter.toLowerCase();
    if (isInClass) return isNegated ? piece : members;
    return `[${isNegated ? "^" : ""}${members}]`;
  };
  const body = source.replace(PIECE, (piece, offset: number) => {
    if (piece === "$") return marksNewline ? `(?:\\z|(?P<${FINAL_NEWLINE}${offset}>)\\n\\z)` : piece;
    if (piece === "{,") return "{0,";
    if (piece.startsWith("\\")) return escape(piece, false);
    return `[${piece.slice(1).replace(/\\.|\[/gs, (inner) => (inner === "[" ? "\\[" : escape(inner, true)))}`;
  });
  const flags = `${ignoresCase ? "(?i)" : ""}${isMultiline ? "(?m)" : ""}`;
  return flags + (anchor === undefined ? body : `\\A(?:${body})${anchor === "whole" ? "\\z" : ""}`);
}
