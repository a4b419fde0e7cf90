import { Secret } from "../../../values/value.ts";
import { JinjaError } from "../error.ts";
import { contains } from "../python/comparison.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import {
  asCount,
  Dict,
  itemsOf,
  type PyFunction,
  type PyValue,
  Tuple,
  Undefined,
  unsuitable,
} from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import { keyGetter } from "./lists.ts";

/** The filters that take lists as sets, which keep their order, or that combine their items. */
export const SET_FILTERS: PyFunctions = {
  unique: takes("value case_sensitive? attribute?", (work, value, exact = false, attribute = null) => {
    const items = itemsOf(value, work);
    // Ansible compares exactly as soon as one item is a list or a dict.
    const isExact = attribute === null && !items.every(isScalar) ? true : exact;
    return distinct(items, work, keyGetter(attribute, isExact, work));
  }),
  union: setOperation((inFirst, inSecond) => inFirst || inSecond),
  intersect: setOperation((inFirst, inSecond) => inFirst && inSecond),
  difference: setOperation((inFirst, inSecond) => inFirst && !inSecond),
  symmetric_difference: setOperation((inFirst, inSecond) => inFirst !== inSecond),
  zip: (work, lists) => zipped(lists, Math.min, null, work),
  zip_longest: (work, lists, keywords) => zipped(lists, Math.max, keywords.get("fillvalue") ?? null, work),
  product(work, lists, keywords) {
    const factors = lists.map((list) => itemsOf(list, work));
    const length = factors.length * asCount(keywords.get("repeat") ?? 1n);
    return selections(
      length,
      (chosen) => factors[chosen.length % factors.length] ?? [],
      () => true,
      work,
    );
  },
  permutations: takes("iterable r?", (work, list, length = null) => {
    const items = itemsOf(list, work);
    const isNew = (chosen: readonly number[], index: number): boolean => !chosen.includes(index);
    return selections(length === null ? items.length : asCount(length), () => items, isNew, work);
  }),
  combinations: takes("iterable r", (work, list, length) => {
    const items = itemsOf(list, work);
    return selections(
      asCount(length),
      () => items,
      (chosen, index) => index > (chosen.at(-1) ?? -1),
      work,
    );
  }),
};

/** Finds scalars by their hash, and other values by comparing. */
class ValueSet {
  readonly #scalars = new Dict();
  readonly #others: PyValue[] = [];
  readonly #work: JinjaWork;

  constructor(items: readonly PyValue[], work: JinjaWork) {
    this.#work = work;
    for (const item of items) this.add(item);
  }

  add(item: PyValue): void {
    this.#work.members(2);
    if (item instanceof Secret || item instanceof Undefined) throw unsuitable("a value to compare", item);
    if (isScalar(item)) this.#scalars.set(item, null);
    else this.#others.push(item);
  }

  has(item: PyValue): boolean {
    return isScalar(item) ? this.#scalars.has(item) : contains(this.#others, item, this.#work);
  }
}

function isScalar(value: PyValue): boolean {
  return value === null || typeof value !== "object";
}

function distinct(
  items: readonly PyValue[],
  work: JinjaWork,
  keyOf = (item: PyValue): PyValue => item,
): PyValue[] {
  const seen = new ValueSet([], work);
  return items.filter((item) => {
    const key = keyOf(item);
    if (seen.has(key)) return false;
    seen.add(key);
    return true;
  });
}

function setOperation(keeps: (inFirst: boolean, inSecond: boolean) => boolean): PyFunction {
  return takes("a b", (work, a, b) => {
    const [first, second] = [itemsOf(a, work), itemsOf(b, work)];
    const [inFirst, inSecond] = [new ValueSet(first, work), new ValueSet(second, work)];
    return distinct(first.concat(second), work).filter((item) =>
      keeps(inFirst.has(item), inSecond.has(item)),
    );
  });
}

function zipped(
  lists: readonly PyValue[],
  pick: (a: number, b: number) => number,
  filler: PyValue,
  work: JinjaWork,
): Tuple[] {
  const columns = lists.map((list) => itemsOf(list, work));
  const length = columns.map((column) => column.length).reduce((a, b) => pick(a, b));
  work.members(length * (columns.length + 2));
  return Array.from(
    { length },
    (_, row) => new Tuple(columns.map((column) => (row < column.length ? (column[row] ?? null) : filler))),
  );
}

/** All tuples of a length, in order. `chosen` has the indexes of the items that a tuple has so far. */
function selections(
  length: number,
  candidates: (chosen: readonly number[]) => readonly PyValue[],
  mayFollow: (chosen: readonly number[], index: number) => boolean,
  work: JinjaWork,
): Tuple[] {
  if (length < 0) throw new JinjaError("the length is negative");
  const found: Tuple[] = [];
  const extend = (chosen: readonly number[], items: readonly PyValue[]): void => {
    if (items.length === length) return void found.push(new Tuple(items));
    for (const [index, item] of candidates(chosen).entries()) {
      work.members(items.length + 2);
      if (mayFollow(chosen, index)) work.nested(() => extend([...chosen, index], [...items, item]));
    }
  };
  extend([], []);
  return found;
}
