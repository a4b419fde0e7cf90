import { JinjaError } from "../error.ts";
import { equals, sortedBy } from "./comparison.ts";
import { type PyFunctions, takes } from "./signature.ts";
import { codePoints } from "./text.ts";
import {
  asCount,
  asDict,
  described,
  Dict,
  isTrue,
  itemsOf,
  pairsOf,
  type PyFunction,
  type PyKeywords,
  type PyValue,
  sequenceIn,
  Undefined,
  unsuitable,
} from "./values.ts";
import type { JinjaWork } from "./work.ts";

/** A method that changes a list, and gives None unless it says otherwise. */
function changing(
  signature: string,
  run: (work: JinjaWork, list: PyValue[], ...values: PyValue[]) => PyValue | void,
): PyFunction {
  return takes(
    `self ${signature}`,
    (work, list, ...values) => run(work, list as PyValue[], ...values) ?? null,
  );
}

export const TUPLE_METHODS: PyFunctions = {
  index: takes("self value", (work, list, value) => BigInt(indexOf(list, value, work))),
  count: takes("self value", (work, list, value) =>
    BigInt(itemsOf(list, work).filter((item) => equals(item, value, work)).length),
  ),
};

export const LIST_METHODS: PyFunctions = {
  ...TUPLE_METHODS,
  copy: takes("self", (work, list) => itemsOf(list, work)),
  append: changing("object", (_, list, item) => void list.push(item)),
  extend: changing("iterable", (work, list, items) => {
    for (const item of itemsOf(items, work)) list.push(item);
  }),
  insert: changing(
    "index object",
    (work, list, index, item) => void splice(list, asCount(index), 0, [item], work),
  ),
  remove: changing("value", (work, list, item) => void splice(list, indexOf(list, item, work), 1, [], work)),
  pop: changing("index?", (work, list, index = -1n) => {
    if (list.at(asCount(index)) === undefined) throw new JinjaError(`the list has no item ${asCount(index)}`);
    return splice(list, asCount(index), 1, [], work)[0];
  }),
  clear: changing("", (_, list) => void list.splice(0)),
  reverse: changing("", (work, list) => work.spend(list.reverse().length)),
  sort: changing("reverse?", (work, list, reverse = false) => {
    for (const [index, item] of sortedBy(list, (each) => each, isTrue(reverse), work).entries())
      list[index] = item;
  }),
};

export const DICT_METHODS: PyFunctions = {
  items: takes("self", (work, dict) => pairsOf(asDict(dict), work)),
  keys: takes("self", (work, dict) => itemsOf(dict, work)),
  values: takes("self", (work, dict) =>
    asDict(dict)
      .entries(work)
      .map(([, value]) => value),
  ),
  copy: takes("self", (work, dict) => asDict(dict).copy(work)),
  get: takes("self key default?", (_, dict, key, fallback = null) =>
    asDict(dict).has(key) ? (asDict(dict).get(key) ?? null) : fallback,
  ),
  setdefault: takes("self key default?", (_, dict, key, fallback = null) => {
    if (!asDict(dict).has(key)) asDict(dict).set(key, fallback);
    return asDict(dict).get(key) ?? null;
  }),
  pop: takes("self key default?", (_, dict, key, fallback?: PyValue) => {
    const value = asDict(dict).has(key) ? asDict(dict).get(key) : fallback;
    if (value === undefined) throw new JinjaError(`the dict has no key that is ${described(key)}`);
    asDict(dict).delete(key);
    return value;
  }),
  clear: takes("self", (work, dict) => {
    for (const key of itemsOf(dict, work)) asDict(dict).delete(key);
    return null;
  }),
  update(work, [dict = null, ...others], keywords) {
    for (const [key, value] of dictOf(work, others, keywords).entries(work)) asDict(dict).set(key, value);
    return null;
  },
};

/** Python's `dict()`: from a dict or from pairs, and from keywords. */
export function dictOf(
  work: JinjaWork,
  [source = [], ...more]: readonly PyValue[],
  keywords: PyKeywords,
): Dict {
  if (more.length > 0) throw new JinjaError("this call has too many arguments");
  const pair = (item: PyValue): [PyValue, PyValue] => {
    const [key, value, ...rest] = itemsOf(item, work);
    if (key === undefined || value === undefined || rest.length > 0)
      throw unsuitable("a key and a value", item);
    return [key, value];
  };
  return new Dict([
    ...(source instanceof Dict ? source.entries(work) : itemsOf(source, work).map(pair)),
    ...keywords,
  ]);
}

export function lengthOf(value: PyValue, work: JinjaWork): number {
  if (value instanceof Dict) return value.size;
  if (value instanceof Undefined) return value.use(0);
  const items = typeof value === "string" ? codePoints(value, work) : sequenceIn(value);
  if (items === undefined) throw unsuitable("a list, a dict or a string", value);
  return items.length;
}

function indexOf(list: PyValue, value: PyValue, work: JinjaWork): number {
  const index = sequenceIn(list)?.findIndex((item) => equals(item, value, work)) ?? -1;
  if (index < 0) throw new JinjaError(`${described(value)} is not in the list`);
  return index;
}

function splice(list: PyValue[], index: number, count: number, added: PyValue[], work: JinjaWork): PyValue[] {
  // The items that follow are moved.
  work.spend(Math.ceil(Math.min(list.length, index < 0 ? -index : Math.max(0, list.length - index)) / 8));
  return list.splice(index, count, ...added);
}
