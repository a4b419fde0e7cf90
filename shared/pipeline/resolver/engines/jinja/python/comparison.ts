import { Secret } from "../../../values/value.ts";
import { JinjaError } from "../error.ts";
import type { JinjaComparison } from "../syntax/ast.ts";
import { compareText } from "./text.ts";
import {
  asString,
  described,
  Dict,
  numberIn,
  type PyValue,
  secretError,
  sequenceIn,
  typeName,
  Undefined,
  unsuitable,
} from "./values.ts";
import type { JinjaWork } from "./work.ts";

export function holds(operator: JinjaComparison, a: PyValue, b: PyValue, work: JinjaWork): boolean {
  switch (operator) {
    case "==":
      return equals(a, b, work);
    case "!=":
      return !equals(a, b, work);
    case "in":
      return contains(b, a, work);
    case "not in":
      return !contains(b, a, work);
    case "<":
      return order(a, b, work) < 0;
    case "<=":
      return order(a, b, work) <= 0;
    case ">":
      return order(a, b, work) > 0;
    case ">=":
      return order(a, b, work) >= 0;
  }
}

export function equals(a: PyValue, b: PyValue, work: JinjaWork): boolean {
  work.spend(1);
  if (a instanceof Undefined) return a.use(b instanceof Undefined);
  if (b instanceof Undefined) return b.use(false);
  if (a === null || b === null) return a === b;
  if (a instanceof Secret || b instanceof Secret) {
    // A secret is a string and is never empty, so `password != ''` needs no look at it.
    if ([a, b].some((value) => value === "" || typeName(value) !== "str")) return false;
    throw secretError();
  }
  if (typeof a === "string") return work.read(a) === b;
  if (numberIn(a) !== undefined && numberIn(b) !== undefined) return order(a, b, work) === 0;
  const same = (item: PyValue, other: PyValue | undefined): boolean =>
    other !== undefined && work.nested(() => equals(item, other, work));
  if (a instanceof Dict && b instanceof Dict)
    return a.size === b.size && a.entries(work).every(([key, item]) => same(item, b.get(key)));
  const [left, right] = sequencesOfOneType(a, b) ?? [];
  if (left === undefined || right === undefined) return a === b;
  return left.length === right.length && left.every((item, index) => same(item, right[index]));
}

/** Negative if `a` comes first, and NaN if a number is. */
export function order(a: PyValue, b: PyValue, work: JinjaWork): number {
  work.spend(1);
  if (typeof a === "string" && typeof b === "string") return compareText(work.read(a), work.read(b));
  const [x, y] = [numberIn(a), numberIn(b)];
  if (x !== undefined && y !== undefined)
    return Number.isNaN(x) || Number.isNaN(y) ? NaN : Number(x > y) - Number(x < y);
  const [left, right] = sequencesOfOneType(a, b) ?? [];
  if (left === undefined || right === undefined) throw mismatched("compare", a, b);
  const index = left.findIndex((item, at) => at >= right.length || !equals(item, right[at] ?? null, work));
  if (index < 0 || index >= right.length) return left.length - right.length;
  return work.nested(() => order(left[index] ?? null, right[index] ?? null, work));
}

export function contains(container: PyValue, item: PyValue, work: JinjaWork): boolean {
  if (typeof container === "string") return work.read(container).includes(asString(item, work));
  if (container instanceof Dict) return container.has(item);
  if (container instanceof Undefined) return container.use(false);
  const items = sequenceIn(container);
  if (items === undefined) throw unsuitable("a list, a dict or a string to search", container);
  return items.some((member) => equals(member, item, work));
}

/** Python's `sorted()`. Equal items keep their order, also in reverse. */
export function sortedBy<T>(
  items: readonly T[],
  keyOf: (item: T) => PyValue,
  reverse: boolean,
  work: JinjaWork,
): T[] {
  work.members(items.length * 2);
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => (reverse ? order(b.key, a.key, work) : order(a.key, b.key, work)))
    .map(({ item }) => item);
}

export function sequencesOfOneType(
  a: PyValue,
  b: PyValue,
): [readonly PyValue[], readonly PyValue[]] | undefined {
  const [left, right] = [sequenceIn(a), sequenceIn(b)];
  return left && right && Array.isArray(a) === Array.isArray(b) ? [left, right] : undefined;
}

/** The error for two operands that do not go together. */
export function mismatched(verb: string, a: PyValue, b: PyValue): JinjaError {
  const special =
    [a, b].find((value) => value instanceof Undefined) ?? [a, b].find((value) => value instanceof Secret);
  if (special !== undefined) return unsuitable("a value", special);
  const mixesTypes =
    [a, b].some((value) => typeof value === "string") && (numberIn(a) ?? numberIn(b)) !== undefined;
  const suggestion = mixesTypes ? "Convert one of them with the filter int or string." : undefined;
  return new JinjaError(`cannot ${verb} ${described(a)} and ${described(b)}`, { suggestion });
}
