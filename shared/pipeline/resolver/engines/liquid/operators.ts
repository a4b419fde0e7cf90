import { type Context, defaultOperators, type Operators, toValue, toValueSync } from "liquidjs";
import { numberIn, SecretPlaceholder, sizeOf, TemplateMap, unsuitable } from "./values.ts";

type Binary = (left: unknown, right: unknown, context: Context) => boolean;

/** The operators, with a charge for comparing or searching long values. */
export function metered(operators: Operators): Operators {
  const entries = Object.entries(operators).map(([name, operate]) => [
    name,
    (...operands: unknown[]) => {
      (operands.at(-1) as Context).memoryLimit.use(sizeOf(operands[0]) >> 3);
      return Reflect.apply(operate, undefined, operands) as boolean;
    },
  ]);
  return Object.fromEntries(entries) as Operators;
}

/** Liquid's own compare maps by identity, find no key in one, and order any two values as JavaScript does. */
export const STRICT_OPERATORS: Operators = {
  ...defaultOperators,
  "==": equal,
  "!=": (left: unknown, right: unknown, context: Context) => !equal(left, right, context),
  "<": ordering("<", (left, right) => left < right),
  "<=": ordering("<=", (left, right) => left <= right),
  ">": ordering(">", (left, right) => left > right),
  ">=": ordering(">=", (left, right) => left >= right),
  contains,
};

function original(operator: string, left: unknown, right: unknown, context: Context): boolean {
  return toValueSync((defaultOperators[operator] as Binary)(left, right, context));
}

function equal(left: unknown, right: unknown, context: Context): boolean {
  if (typeof left !== "object" && typeof right !== "object") return left === right;
  const bothMaps = left instanceof TemplateMap && right instanceof TemplateMap;
  if (!bothMaps && !(Array.isArray(left) && Array.isArray(right)))
    return original("==", left, right, context);
  if (left === right) return true;
  const members = Object.entries(left as object);
  const others = new Map(Object.entries(right as object));
  context.memoryLimit.use(members.length + others.size);
  return (
    members.length === others.size &&
    members.every(([key, member]) => others.has(key) && equal(member, others.get(key), context))
  );
}

function contains(left: unknown, right: unknown, context: Context): boolean {
  if (left instanceof TemplateMap) return Object.hasOwn(left, String(toValue(right)));
  if (Array.isArray(left)) return left.some((member) => equal(member, right, context));
  if (typeof left === "number") throw unsuitable("contains", "a string, an array or a map", left);
  // Liquid would look for the word "null".
  if (typeof left === "string" && (toValue(right) ?? null) === null) return false;
  return original("contains", left, right, context);
}

/** `nil` is in no order with anything. It is no error, since `a and a > 1` evaluates both sides. */
function ordering(operator: string, holds: (left: number, right: number) => boolean): Binary {
  return (left, right, context) => {
    if (typeof left === "number" && typeof right === "number") return holds(left, right);
    const sides: unknown[] = [toValue(left), toValue(right)];
    for (const side of sides) if (side instanceof SecretPlaceholder) side.refuse();
    if (sides.some((side) => side === null || side === undefined || side === false)) return false;
    const odd = sides.find((side) => numberIn(side) === undefined);
    if (odd !== undefined && sides.some((side) => typeof side !== "string"))
      throw unsuitable(operator, "two numbers or two strings", odd);
    return original(operator, left, right, context);
  };
}
