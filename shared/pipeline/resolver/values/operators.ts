import { DiagnosticError } from "../../diagnostics/error.ts";
import type { Operator } from "../../parser/ast.ts";
import type { Meter } from "./budget.ts";
import { equal } from "./equality.ts";
import { describeValue, secretMisuse } from "./mismatch.ts";
import { TextBuilder } from "./text.ts";
import { amountOf, Fraction, isArray, isMap, Secret, type Value } from "./value.ts";

type Operation = (left: Value, right: Value, meter: Meter) => Value;

/** The operators that always evaluate both sides. */
export const OPERATIONS: Readonly<Record<Exclude<Operator, "&&" | "||" | "??">, Operation>> = {
  "==": equal,
  "!=": (left, right, meter) => !equal(left, right, meter),
  "<": (left, right, meter) => compare("<", left, right, meter) < 0,
  "<=": (left, right, meter) => compare("<=", left, right, meter) <= 0,
  ">": (left, right, meter) => compare(">", left, right, meter) > 0,
  ">=": (left, right, meter) => compare(">=", left, right, meter) >= 0,
  in: contains,
  "+": add,
  "-": (left, right, meter) => calculate("-", left, right, meter),
  "*": (left, right, meter) => calculate("*", left, right, meter),
  "/": (left, right, meter) => calculate("/", left, right, meter),
  "%": (left, right, meter) => calculate("%", left, right, meter),
};

const ARITHMETIC = {
  "+": (a: number, b: number): number => a + b,
  "-": (a: number, b: number): number => a - b,
  "*": (a: number, b: number): number => a * b,
  "/": (a: number, b: number): number => a / b,
  "%": (a: number, b: number): number => a % b,
} as const;

function add(left: Value, right: Value, meter: Meter): Value {
  if (isText(left) && isText(right)) {
    const text = new TextBuilder(meter);
    text.add(left);
    text.add(right);
    return text.finish();
  }
  if (!isArray(left) || !isArray(right)) return calculate("+", left, right, meter);
  meter.budget.spend(left.length + right.length, meter.span);
  return left.concat(right);
}

function isText(value: Value): boolean {
  return typeof value === "string" || value instanceof Secret;
}

function calculate(operator: keyof typeof ARITHMETIC, left: Value, right: Value, meter: Meter): Value {
  const a = amountOf(left);
  const b = amountOf(right);
  if (a === undefined || b === undefined) {
    const wanted = operator === "+" ? "two numbers, two strings or two arrays" : "two numbers";
    throw badOperands(operator, wanted, left, right, meter);
  }
  if (b === 0 && (operator === "/" || operator === "%")) {
    throw new DiagnosticError("arithmetic", "This divides by zero.", meter.span);
  }
  const result = ARITHMETIC[operator](a, b);
  if (Math.abs(result) > Number.MAX_SAFE_INTEGER) {
    throw new DiagnosticError("arithmetic", "The result is too large to be exact.", meter.span);
  }
  // Adding zero turns a negative zero into a plain one.
  return typeof left === "number" && typeof right === "number"
    ? Math.trunc(result) + 0
    : new Fraction(result + 0);
}

export function compare(operator: string, left: Value, right: Value, meter: Meter): number {
  if (typeof left === "string" && typeof right === "string") {
    meter.budget.read(left.length, meter.span);
    return left < right ? -1 : Number(left > right);
  }
  const a = amountOf(left);
  const b = amountOf(right);
  if (a === undefined || b === undefined)
    throw badOperands(operator, "two numbers or two strings", left, right, meter);
  return a - b;
}

function contains(needle: Value, haystack: Value, meter: Meter): boolean {
  if (isArray(haystack)) {
    meter.budget.spend(haystack.length, meter.span);
    return haystack.some((item) => equal(needle, item, meter));
  }
  if (typeof needle === "string" && isMap(haystack)) return haystack.has(needle);
  if (typeof needle !== "string" || typeof haystack !== "string") {
    throw badOperands("in", "a value and an array, a key and a map, or two strings", needle, haystack, meter);
  }
  meter.budget.read(haystack.length, meter.span);
  return haystack.includes(needle);
}

function badOperands(
  operator: string,
  wanted: string,
  left: Value,
  right: Value,
  { span }: Meter,
): DiagnosticError {
  const message = `'${operator}' takes ${wanted}, not ${describeValue(left)} and ${describeValue(right)}.`;
  if (left instanceof Secret || right instanceof Secret) return secretMisuse(message, span);
  const mixed = [left, right].some(isText) && (amountOf(left) ?? amountOf(right)) !== undefined;
  const suggestion = mixed ? "Nothing is coerced: use to_int() or to_string(), or interpolate." : undefined;
  return new DiagnosticError("type-mismatch", message, span, { suggestion });
}
