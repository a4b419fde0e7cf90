import { quoted } from "../../../../diagnostics/wording.ts";
import { Secret } from "../../../values/value.ts";
import { JinjaError } from "../error.ts";
import { compute, finite } from "../python/arithmetic.ts";
import { equals } from "../python/comparison.ts";
import { formatted } from "../python/format.ts";
import { bounded, magnitudeOf, parseDecimal, parseInteger, rounded, truncated } from "../python/numbers.ts";
import { SeededGenerator } from "../python/random.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import { str } from "../python/text.ts";
import {
  asCount,
  asInteger,
  asNumber,
  asString,
  isTrue,
  itemsOf,
  numberIn,
  type PyValue,
  typeName,
  Undefined,
  unsuitable,
} from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";

/** Each is 1024 times the one before. */
const SIZE_LETTERS = "BKMGTPEZY";
const ROUNDING_WORK = 100;

export const NUMBER_FILTERS: PyFunctions = {
  bool: takes("value", (work, value) => {
    if (typeName(value) === "str")
      return ["yes", "on", "1", "true"].includes(asString(value, work).toLowerCase());
    return value === null ? null : equals(value, 1n, work);
  }),
  int: takes("value default? base?", (work, value, fallback = 0n, base = 10n) => {
    const exact = typeof value === "string" ? parseInteger(work.read(value), asCount(base)) : undefined;
    const number = exact ?? numberFrom(value, work);
    return number === undefined || Number.isNaN(number) ? fallback : truncated(number);
  }),
  float: takes("value default?", (work, value, fallback = 0) => {
    const number = numberFrom(value, work);
    return number === undefined ? fallback : Number(number);
  }),
  abs: takes("value", (_, value) =>
    typeof value === "number" ? Math.abs(value) : magnitudeOf(BigInt(asNumber(value))),
  ),
  round: takes("value precision? method?", round),
  pow: takes("x y", (_, x, y) => finite(amount(x) ** amount(y))),
  root: takes("x base?", (_, x, base = 2n) =>
    finite(amount(base) === 2 ? Math.sqrt(amount(x)) : amount(x) ** (1 / amount(base))),
  ),
  log: takes("x base?", (_, x, base = Math.E) =>
    finite(amount(base) === 10 ? Math.log10(amount(x)) : Math.log(amount(x)) / Math.log(amount(base))),
  ),
  filesizeformat: takes("value binary?", fileSize),
  human_readable: takes("size isbits? unit?", humanReadable),
  human_to_bytes: takes("size default_unit? isbits?", humanToBytes),
  random: takes("end start? step? seed?", random),
  shuffle: takes("list seed?", (work, list, seed = null) => {
    const [items, generator] = [itemsOf(list, work), generatorFor(isTrue(seed) ? seed : null, work)];
    for (let index = items.length - 1; index > 0; index--) {
      const other = Number(generator.below(BigInt(index + 1)));
      [items[index], items[other]] = [items[other] ?? null, items[index] ?? null];
    }
    return items;
  }),
};

function amount(value: PyValue): number {
  return Number(asNumber(value));
}

function numberFrom(value: PyValue, work: JinjaWork): bigint | number | undefined {
  if (value instanceof Undefined || value instanceof Secret) throw unsuitable("a number", value);
  return typeof value === "string" ? parseDecimal(work.read(value)) : numberIn(value);
}

function round(
  work: JinjaWork,
  value: PyValue,
  precision: PyValue = 0n,
  method: PyValue = "common",
): PyValue {
  work.spend(ROUNDING_WORK);
  if (method === "common") return rounded(asNumber(value), asCount(precision));
  if (method !== "ceil" && method !== "floor")
    throw unsuitable("the method 'common', 'ceil' or 'floor'", method);
  const factor = compute("**", 10n, precision, work);
  return compute("/", truncated(Math[method](amount(value) * amount(factor))), factor, work);
}

function fileSize(work: JinjaWork, value: PyValue, binary: PyValue = false): string {
  const [size, base] = [amount(numberFrom(value, work) ?? value), isTrue(binary) ? 1024 : 1000];
  if (size < base) return size === 1 ? "1 Byte" : `${Math.trunc(size)} Bytes`;
  const power = powerFor(size, base);
  const letter = SIZE_LETTERS.charAt(power);
  return `${formatted(size / base ** power, ".1f", work)} ${isTrue(binary) ? `${letter}i` : letter.replace("K", "k")}B`;
}

function powerFor(size: number, base: number): number {
  let power = 0;
  while (power < SIZE_LETTERS.length - 1 && size >= base ** (power + 1)) power++;
  return power;
}

function humanReadable(
  work: JinjaWork,
  size: PyValue,
  inBits: PyValue = false,
  unit: PyValue = null,
): string {
  const power =
    unit === null
      ? powerFor(amount(size), 1024)
      : Math.max(0, SIZE_LETTERS.indexOf(asString(unit, work).toUpperCase()));
  const word = isTrue(inBits) ? "bits" : "Bytes";
  return `${formatted(amount(size) / 1024 ** power, ".2f", work)} ${power === 0 ? word : SIZE_LETTERS.charAt(power) + word.charAt(0)}`;
}

function humanToBytes(
  work: JinjaWork,
  size: PyValue,
  defaultUnit: PyValue = null,
  inBits: PyValue = false,
): PyValue {
  const text = str(size, work);
  const [, digits = "", written] = /^\s*(\d*\.?\d*)\s*([a-z]+)?/i.exec(text) ?? [];
  const unit = written ?? asString(defaultUnit ?? "B", work);
  const [sign, word] = isTrue(inBits) ? ["b", "bit"] : ["B", "byte"];
  const [number, power] = [parseDecimal(digits), SIZE_LETTERS.indexOf(unit.charAt(0).toUpperCase())];
  if (
    number === undefined ||
    power < 0 ||
    !(unit.length === 1 || unit[1] === sign || unit.toLowerCase().includes(word))
  )
    throw new JinjaError(`${quoted(text)} is no size, such as '512M' or '2 G${sign}'`);
  return bounded(truncated(rounded(number * 1024 ** power, 0)));
}

function random(
  work: JinjaWork,
  end: PyValue,
  start: PyValue = null,
  step: PyValue = null,
  seed: PyValue = null,
): PyValue {
  const generator = generatorFor(seed, work);
  const items = typeof end === "bigint" ? undefined : itemsOf(end, work);
  const [first, stride] = [isTrue(start) ? asInteger(start) : 0n, isTrue(step) ? asInteger(step) : 1n];
  const count =
    items === undefined
      ? (asInteger(end) - first + stride + (stride > 0n ? -1n : 1n)) / stride
      : BigInt(items.length);
  if (count <= 0n) throw new JinjaError("there is nothing to choose from");
  const choice = generator.below(count);
  return items === undefined ? first + stride * choice : (items[Number(choice)] ?? null);
}

function generatorFor(seed: PyValue, work: JinjaWork): SeededGenerator {
  if (seed !== null) return new SeededGenerator(seed, work);
  const suggestion = "Give it one, as in random(seed=name).";
  throw new JinjaError("without a seed, this would give another result on every run", { suggestion });
}
