import { JinjaError } from "../error.ts";
import { sortedBy } from "./comparison.ts";
import { floatText, parseInteger } from "./numbers.ts";
import { joined, repeated, replaced } from "./text.ts";
import { Dict, type PyValue, sequenceIn, unsuitable } from "./values.ts";
import type { JinjaWork } from "./work.ts";

/** The arguments of Python's `json.dumps()`. */
export interface PyJsonStyle {
  /** Undefined for a single line. */
  readonly indent: string | undefined;
  readonly itemSeparator: string;
  readonly keySeparator: string;
  readonly sortsKeys: boolean;
  readonly isAscii: boolean;
}

export function dumpJson(value: PyValue, style: PyJsonStyle, work: JinjaWork, depth = 0): string {
  if (typeof value === "string") return stringLiteral(value, style, work);
  if (value === null || typeof value !== "object") return scalarLiteral(value);
  const inner = (item: PyValue): string => work.nested(() => dumpJson(item, style, work, depth + 1));
  const lineBreak = (level: number): string =>
    style.indent === undefined ? "" : `\n${repeated(style.indent, level, work)}`;
  const enclosed = (open: string, members: string[], close: string): string =>
    members.length === 0
      ? open + close
      : open +
        lineBreak(depth + 1) +
        joined(members, style.itemSeparator + lineBreak(depth + 1), work) +
        lineBreak(depth) +
        close;
  if (value instanceof Dict) {
    const entries = style.sortsKeys
      ? sortedBy(value.entries(work), ([key]) => key, false, work)
      : value.entries(work);
    return enclosed(
      "{",
      entries.map(([key, item]) => inner(keyText(key)) + style.keySeparator + inner(item)),
      "}",
    );
  }
  const items = sequenceIn(value);
  if (items === undefined) throw unsuitable("data", value);
  work.members(items.length);
  return enclosed("[", items.map(inner), "]");
}

function keyText(key: PyValue): string {
  if (typeof key === "object" && key !== null) throw unsuitable("a string as a key", key);
  return typeof key === "string" ? key : scalarLiteral(key);
}

function scalarLiteral(value: bigint | number | boolean | null): string {
  return typeof value === "number" && Number.isFinite(value) ? floatText(value) : String(value);
}

function stringLiteral(text: string, { isAscii }: PyJsonStyle, work: JinjaWork): string {
  const literal = JSON.stringify(work.read(text));
  work.characters(literal.length);
  return isAscii ? replaced(literal, /[^ -~]/g, unicodeEscape, work) : literal;
}

export function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Python's `json.loads()`. `JSON.parse` only validates, since it would reorder keys and turn `2.0` into `2`. */
export function loadJson(text: string, work: JinjaWork): PyValue {
  work.members(text.length);
  try {
    JSON.parse(text);
  } catch {
    throw new JinjaError("this is not JSON");
  }
  const tokens = text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[-+.\w]+/g);
  const next = (): string => tokens.next().value?.[0] ?? "";
  const read = (token: string): PyValue => {
    if (/^-?\d+$/.test(token)) return parseInteger(token, 10) ?? null;
    if (token !== "[" && token !== "{") return JSON.parse(token) as PyValue;
    const members: PyValue[] = [];
    for (let inner = next(); inner !== "]" && inner !== "}"; inner = next())
      members.push(work.nested(() => read(inner)));
    if (token === "[") return members;
    return new Dict(
      members.flatMap((key, index) => (index % 2 === 0 ? [[key, members[index + 1] ?? null] as const] : [])),
    );
  };
  return read(next());
}
