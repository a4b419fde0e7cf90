import { quoted } from "../../../../diagnostics/wording.ts";
import { JinjaError } from "../error.ts";
import { fixedText, floatText, magnitudeOf, scaled, truncated } from "./numbers.ts";
import { codePoints, repeated, replaced, repr, str } from "./text.ts";
import {
  asCount,
  asDict,
  asInteger,
  asNumber,
  asString,
  Dict,
  numberIn,
  type PyKeywords,
  type PyValue,
  sequenceIn,
  Tuple,
} from "./values.ts";
import type { JinjaWork } from "./work.ts";

/** How one value is written, by `%` or by `format()`. */
interface Layout {
  readonly type: string;
  readonly fill: string;
  /** `<`, `>`, `^`, or `=` for between the sign and the digits. */
  readonly align: string;
  readonly plusSign: string;
  readonly hasPrefix: boolean;
  readonly width: number;
  readonly grouping: string;
  readonly precision: number | undefined;
}

const CONVERSION = /%(?:\(([^()]*)\))?([-+ #0]*)(\*|\d+)?(?:\.(\*|\d*))?[hlL]?(.?)/gs;
const FIELD = /\{\{|\}\}|\{([^{}!:]*)(?:!([rs]))?(?::((?:[^{}]|\{[^{}]*\}){0,100}))?\}|[{}]/g;
const SPECIFICATION = /^(?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d+)?([,_])?(?:\.(\d+))?([bdeEfFgGosxX%])?$/su;
const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, d: 10, x: 16, X: 16 };
const DEFAULT_PRECISION = 6;
/** Exact rounding takes about as long as this many expressions. */
const FLOAT_WORK = 100;

/** Python's `template % values`. */
export function percentFormat(template: string, values: PyValue, work: JinjaWork): string {
  const queue = values instanceof Tuple ? values.items : [values];
  let used = 0;
  const next = (): PyValue => present(queue[used++], "this format needs more values");
  const count = (text: string): number => (text === "*" ? asCount(next()) : Number(text));
  const convert = (
    whole: string,
    [key, flags = "", width = "0", precision, type = ""]: readonly (string | undefined)[],
  ): string => {
    if (whole === "%%") return "%";
    if (!/[srdiuoxXeEfFgGc]/.test(type)) throw new JinjaError(`${quoted(whole)} is no format`);
    const [size, places] = [count(width), precision === undefined ? undefined : count(precision)];
    const value =
      key === undefined ? next() : present(asDict(values).get(key), `there is no value ${quoted(key)}`);
    const isText = "src".includes(type);
    const align = flags.includes("-") || size < 0 ? "<" : flags.includes("0") && !isText ? "=" : ">";
    const layout: Layout = {
      type: isText ? "s" : type.replace(/[iu]/, "d"),
      fill: align === "=" ? "0" : " ",
      align,
      plusSign: ["+", " "].find((sign) => flags.includes(sign)) ?? "",
      hasPrefix: flags.includes("#"),
      width: Math.abs(size),
      grouping: "",
      precision: places,
    };
    if (isText)
      return laidOut(
        type === "c" ? characterFor(value, work) : (type === "r" ? repr : str)(value, work),
        layout,
        work,
      );
    return laidOut(layout.type === "d" ? truncated(asNumber(value)) : asNumber(value), layout, work);
  };
  const text = replaced(template, CONVERSION, convert, work);
  if (used < queue.length && !(values instanceof Dict) && !Array.isArray(values))
    throw new JinjaError("this format has no place for some of its values");
  return text;
}

function characterFor(value: PyValue, work: JinjaWork): string {
  if (typeof value === "string") return work.read(value);
  const code = asCount(value);
  if (code < 0 || code > 0x10ffff) throw new JinjaError(`no character has the code ${code}`);
  return String.fromCodePoint(code);
}

/** Python's `template.format(...)`. */
export function braceFormat(
  template: string,
  positional: readonly PyValue[],
  keywords: PyKeywords,
  work: JinjaWork,
): string {
  let used = 0;
  const field = (
    whole: string,
    [path, conversion, specification = ""]: readonly (string | undefined)[],
  ): string => {
    if (path === undefined && whole.length === 2) return whole.slice(1);
    if (path === undefined) throw new JinjaError(`this format has a single ${quoted(whole)}`);
    const [name = "", ...keys] = path.replaceAll("]", "").split(/[.[]/);
    const root = /^\d*$/.test(name) ? positional[name === "" ? used++ : Number(name)] : keywords.get(name);
    const missing = `there is no value for ${quoted(whole)}`;
    const value = keys.reduce<PyValue>(
      (owner, key) =>
        present(owner instanceof Dict ? owner.get(key) : sequenceIn(owner)?.[Number(key)], missing),
      present(root, missing),
    );
    const converted = conversion === undefined ? value : (conversion === "r" ? repr : str)(value, work);
    return formatted(converted, replaced(specification, FIELD, field, work), work);
  };
  return replaced(template, FIELD, field, work);
}

/** Python's `format(value, specification)`. */
export function formatted(value: PyValue, specification: string, work: JinjaWork): string {
  if (specification === "") return str(value, work);
  const found = SPECIFICATION.exec(specification);
  if (found === null) throw new JinjaError(`${quoted(specification)} is no format`);
  const [, fill, align, sign = "-", prefix, zero, width = "0", grouping = "", precision, type = ""] = found;
  const subject = type === "s" ? asString(value, work) : (numberIn(value) ?? asString(value, work));
  const natural = typeof subject === "string" ? "s" : typeof subject === "bigint" ? "d" : "";
  const layout: Layout = {
    type: type || natural,
    fill: fill ?? zero ?? " ",
    align: align ?? (natural === "s" ? "<" : zero === undefined ? ">" : "="),
    plusSign: sign.replace("-", ""),
    hasPrefix: prefix !== undefined,
    width: Number(width),
    grouping,
    precision: precision === undefined ? undefined : Number(precision),
  };
  return laidOut(subject, layout, work);
}

function present(value: PyValue | undefined, reason: string): PyValue {
  if (value === undefined) throw new JinjaError(reason);
  return value;
}

function laidOut(value: string | bigint | number, layout: Layout, work: JinjaWork): string {
  const [sign, body] =
    layout.type === "s"
      ? ["", cut(String(value), layout.precision, work)]
      : numeral(asNumber(value), layout, work);
  const gap = Math.max(0, layout.width - sign.length - codePoints(body, work).length);
  const padding = (count: number): string => repeated(layout.fill, count, work);
  if (layout.align === "=" && layout.fill === "0" && layout.grouping !== "" && gap > 0)
    throw new JinjaError("a format cannot both pad with zeros and group digits");
  if (layout.align === "=") return sign + padding(gap) + body;
  const before = layout.align === ">" ? gap : layout.align === "^" ? Math.floor(gap / 2) : 0;
  return padding(before) + sign + body + padding(gap - before);
}

function cut(text: string, length: number | undefined, work: JinjaWork): string {
  const kept = codePoints(text, work).slice(0, length);
  return typeof kept === "string" ? kept : kept.join("");
}

function numeral(number: bigint | number, layout: Layout, work: JinjaWork): [sign: string, digits: string] {
  const { type, precision, grouping } = layout;
  const sign = number < 0 || Object.is(number, -0) ? "-" : layout.plusSign;
  const radix = RADIXES[type];
  work.spend(FLOAT_WORK + (precision ?? 0));
  const digits =
    radix === undefined
      ? floatDigits(Math.abs(Number(number)), type.toLowerCase(), precision)
      : magnitudeOf(asInteger(number))
          .toString(radix)
          .padStart(precision ?? 0, "0");
  const grouped =
    grouping === ""
      ? digits
      : digits.replace(/^\d{4,400}/, (whole) => whole.replace(/\B(?=(?:\d{3})+$)/g, grouping));
  const prefix = layout.hasPrefix && radix !== undefined && radix !== 10 ? `0${type}` : "";
  return [sign + prefix, /[A-Z]/.test(type) ? grouped.toUpperCase() : grouped];
}

function floatDigits(size: number, type: string, precision: number | undefined): string {
  if (!Number.isFinite(size) || (type === "" && precision === undefined)) return floatText(size);
  const places = precision ?? DEFAULT_PRECISION;
  if (type === "f") return fixedText(size, places);
  if (type === "%") return `${floatDigits(size * 100, "f", places)}%`;
  if (type === "e") return scientific(size, places).text;
  const significant = Math.max(1, places);
  const { text, exponent } = scientific(size, significant - 1);
  const isFixed = exponent >= -4 && exponent < significant - Number(type === "");
  const short = (isFixed ? fixedText(size, significant - 1 - exponent) : text).replace(
    /(?:\.0*|(\.\d*[1-9])0*)(?=e|$)/,
    "$1",
  );
  return type === "" && /^\d+$/.test(short) ? `${short}.0` : short;
}

function scientific(size: number, places: number): { text: string; exponent: number } {
  let exponent = Number(size.toExponential().split("e")[1]);
  if (String(scaled(size, places - exponent)).length > places + 1) exponent++;
  const digits = String(scaled(size, places - exponent)).padEnd(places + 1, "0");
  const mantissa = places === 0 ? digits : `${digits[0]}.${digits.slice(1)}`;
  return {
    text: `${mantissa}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`,
    exponent,
  };
}
