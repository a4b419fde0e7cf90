import { Secret } from "../../../values/value.ts";
import { JinjaError } from "../error.ts";
import type { JinjaArithmetic } from "../syntax/ast.ts";
import { mismatched, sequencesOfOneType } from "./comparison.ts";
import { percentFormat } from "./format.ts";
import { bounded, magnitudeOf, MAX_INTEGER_BITS, tooLarge } from "./numbers.ts";
import { concatenated, repeated } from "./text.ts";
import { numberIn, type PyValue, sequenceIn, Tuple } from "./values.ts";
import type { JinjaWork } from "./work.ts";

type Operator = Exclude<JinjaArithmetic, "~">;

const VERBS: Readonly<Record<Operator, string>> = {
  "+": "add",
  "-": "subtract",
  "*": "multiply",
  "/": "divide",
  "//": "divide",
  "%": "divide",
  "**": "take a power of",
};

export function compute(operator: JinjaArithmetic, a: PyValue, b: PyValue, work: JinjaWork): PyValue {
  if (operator === "~" || (operator === "+" && isText(a) && isText(b))) return concatenated([a, b], "", work);
  const [x, y] = [numberIn(a), numberIn(b)];
  if (x !== undefined && y !== undefined) {
    if (Number(y) === 0 && VERBS[operator] === "divide") throw new JinjaError("it divides by zero");
    const isWhole = typeof x === "bigint" && typeof y === "bigint" && (operator !== "**" || y >= 0n);
    if (!isWhole || operator === "/") return onFloats(operator, Number(x), Number(y));
    const result = bounded(onIntegers(operator, x, y));
    if (!Number.isSafeInteger(Number(result))) work.characters(MAX_INTEGER_BITS / 8);
    return result;
  }
  if (operator === "%" && typeof a === "string") return percentFormat(a, b, work);
  const result =
    operator === "+" ? appended(a, b, work) : operator === "*" ? multiplied(a, b, work) : undefined;
  if (result === undefined) throw mismatched(VERBS[operator], a, b);
  return result;
}

function isText(value: PyValue): boolean {
  return typeof value === "string" || value instanceof Secret;
}

/** Division rounds down, so a remainder has the sign of the divisor. */
function onIntegers(operator: Exclude<Operator, "/">, x: bigint, y: bigint): bigint {
  switch (operator) {
    case "+":
      return x + y;
    case "-":
      return x - y;
    case "*":
      return x * y;
    case "%":
      return ((x % y) + y) % y;
    case "//":
      return (x - onIntegers("%", x, y)) / y;
    case "**":
      if (magnitudeOf(x) <= 1n) return y === 0n ? 1n : x ** (2n + (y % 2n));
      if (Math.log2(Math.abs(Number(x))) * Number(y) > MAX_INTEGER_BITS) throw tooLarge();
      return x ** y;
  }
}

function onFloats(operator: Operator, x: number, y: number): number {
  switch (operator) {
    case "+":
      return x + y;
    case "-":
      return x - y;
    case "*":
      return x * y;
    case "/":
      return x / y;
    case "%":
      if (x % y === 0) return y < 0 ? -0 : 0;
      return x % y < 0 === y < 0 ? x % y : (x % y) + y;
    case "//":
      return Math.round((x - onFloats("%", x, y)) / y);
    case "**":
      return finite(x ** y);
  }
}

/** Where Python raises an error or gives a complex number, JavaScript gives NaN or an infinity. */
export function finite(result: number): number {
  if (!Number.isFinite(result)) throw new JinjaError("the result is no finite, real number");
  return result;
}

function appended(a: PyValue, b: PyValue, work: JinjaWork): PyValue | undefined {
  const [left, right] = sequencesOfOneType(a, b) ?? [];
  if (left === undefined || right === undefined) return undefined;
  // The members are shared, and only their slots are new.
  work.spend(2 * (left.length + right.length));
  return a instanceof Tuple ? new Tuple(left.concat(right)) : left.concat(right);
}

function multiplied(a: PyValue, b: PyValue, work: JinjaWork): PyValue | undefined {
  const [subject, times] = numberIn(a) === undefined ? [a, numberIn(b)] : [b, numberIn(a)];
  if (typeof times !== "bigint") return undefined;
  if (typeof subject === "string") return repeated(subject, Number(times), work);
  const items = sequenceIn(subject);
  if (items === undefined) return undefined;
  const length = items.length * Math.max(0, Number(times));
  work.members(length);
  const result = Array.from({ length }, (_, index) => items[index % items.length] ?? null);
  return subject instanceof Tuple ? new Tuple(result) : result;
}
