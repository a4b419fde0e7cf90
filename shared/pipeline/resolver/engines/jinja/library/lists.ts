import { itemOf } from "../python/access.ts";
import { compute } from "../python/arithmetic.ts";
import { lengthOf } from "../python/collections.ts";
import { equals, order, sortedBy } from "../python/comparison.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import { sliceOf } from "../python/slices.ts";
import { concatenated, partsOf, str } from "../python/text.ts";
import {
  asCount,
  isTrue,
  itemsOf,
  type PyFunction,
  type PyValue,
  sequenceIn,
  Tuple,
  Undefined,
  unsuitable,
} from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";

const length = takes("value", (work, value) => BigInt(lengthOf(value, work)));

export const LIST_FILTERS: PyFunctions = {
  length,
  count: length,
  list: takes("value", (work, value) => itemsOf(value, work)),
  first: takes("seq", (work, value) => itemAt(0, value, work)),
  last: takes("seq", (work, value) => itemAt(-1, value, work)),
  reverse: takes("value", (work, value) =>
    typeof value === "string" ? sliceOf(value, [null, null, -1n], work) : itemsOf(value, work).reverse(),
  ),
  join: takes("value d? attribute?", (work, value, separator = "", attribute = null) =>
    concatenated(itemsOf(value, work).map(getter(attribute, work)), str(separator, work), work),
  ),
  sum: takes("iterable attribute? start?", (work, value, attribute = null, start = 0n) =>
    itemsOf(value, work)
      .map(getter(attribute, work))
      .reduce((sum, item) => compute("+", sum, item, work), start),
  ),
  min: extreme(1),
  max: extreme(-1),
  sort: takes(
    "value reverse? case_sensitive? attribute?",
    (work, value, reverse = false, exact = false, attribute = null) => {
      const paths = typeof attribute === "string" ? partsOf(attribute, ",", work) : [attribute];
      const keys = paths.map((path) => keyGetter(path, exact, work));
      return sortedBy(itemsOf(value, work), (item) => keys.map((key) => key(item)), isTrue(reverse), work);
    },
  ),
  groupby: takes("value attribute default? case_sensitive?", groupBy),
  batch: takes("value linecount fill_with?", (work, value, count, filler = null) => {
    const [items, size] = [itemsOf(value, work), positive(count)];
    work.members(filler === null ? items.length : items.length + size);
    if (filler !== null) while (items.length % size !== 0) items.push(filler);
    return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
      items.slice(index * size, (index + 1) * size),
    );
  }),
  slice: takes("value slices fill_with?", (work, value, count, filler = null) => {
    const [items, slices] = [itemsOf(value, work), positive(count)];
    const [size, longer] = [Math.floor(items.length / slices), items.length % slices];
    const startOf = (index: number): number => index * size + Math.min(index, longer);
    work.members(slices * 2);
    return Array.from({ length: slices }, (_, index) => [
      ...items.slice(startOf(index), startOf(index + 1)),
      ...(filler !== null && index >= longer ? [filler] : []),
    ]);
  }),
  flatten: takes("value levels? skip_nulls?", (work, value, levels = null, skipsNulls = true) =>
    flattened(value, levels === null ? Infinity : asCount(levels), isTrue(skipsNulls), work),
  ),
};

/** Reads a path such as `owner.names.0` from an item. With None for a path it gives the item. */
export function getter(path: PyValue, work: JinjaWork, fallback: PyValue = null): (item: PyValue) => PyValue {
  const parts = typeof path === "string" ? partsOf(path, ".", work) : [];
  const keys =
    path === null || typeof path === "string"
      ? parts.map((part) => (/^\d{1,15}$/.test(part) ? BigInt(part) : part))
      : [path];
  return (item) => {
    work.spend(keys.length);
    const found = keys.reduce<PyValue>((owner, key) => itemOf(owner, key, work), item);
    return found instanceof Undefined && fallback !== null ? fallback : found;
  };
}

/** The same for sorting and grouping, which ignore case unless they are told not to. */
export function keyGetter(
  path: PyValue,
  isExact: PyValue,
  work: JinjaWork,
  fallback: PyValue = null,
): (item: PyValue) => PyValue {
  const get = getter(path, work, fallback);
  return (item) => {
    const key = get(item);
    if (typeof key !== "string" || isTrue(isExact)) return key;
    work.characters(key.length);
    return key.toLowerCase();
  };
}

export function flattened(value: PyValue, levels: number, skipsNulls: boolean, work: JinjaWork): PyValue[] {
  const items = itemsOf(value, work).flatMap((item) => {
    if (item instanceof Undefined && skipsNulls) item.use(null);
    if (skipsNulls && (item === null || item === "None" || item === "null")) return [];
    return levels < 1 || sequenceIn(item) === undefined
      ? [item]
      : work.nested(() => flattened(item, levels - 1, skipsNulls, work));
  });
  work.spend(items.length);
  return items;
}

function positive(value: PyValue): number {
  if (asCount(value) < 1) throw unsuitable("a positive integer", value);
  return asCount(value);
}

function itemAt(index: number, value: PyValue, work: JinjaWork): PyValue {
  const item = (sequenceIn(value) ?? itemsOf(value, work)).at(index);
  return item === undefined ? Undefined.because("the list is empty", work.span) : item;
}

function extreme(sign: 1 | -1): PyFunction {
  return takes("value case_sensitive? attribute?", (work, value, exact = false, attribute = null) => {
    const [items, key] = [itemsOf(value, work), keyGetter(attribute, exact, work)];
    if (items.length === 0) return itemAt(0, items, work);
    return items.reduce((best, item) => (sign * order(key(item), key(best), work) < 0 ? item : best));
  });
}

function groupBy(
  work: JinjaWork,
  value: PyValue,
  attribute: PyValue,
  fallback: PyValue = null,
  exact: PyValue = false,
): Tuple[] {
  const [key, shown] = [keyGetter(attribute, exact, work, fallback), getter(attribute, work, fallback)];
  const groups: { first: PyValue; members: PyValue[] }[] = [];
  for (const item of sortedBy(itemsOf(value, work), key, false, work)) {
    const last = groups.at(-1);
    if (last !== undefined && equals(key(last.first), key(item), work)) last.members.push(item);
    else groups.push({ first: item, members: [item] });
  }
  return groups.map(({ first, members }) => new Tuple([shown(first), members], ["grouper", "list"]));
}
