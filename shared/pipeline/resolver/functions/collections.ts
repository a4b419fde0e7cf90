import { equal } from "../values/equality.ts";
import { compare } from "../values/operators.ts";
import { amountOf, isArray, isMap, typeOf, type Value, type ValueMap } from "../values/value.ts";
import type { FunctionCall } from "./call.ts";
import { defineFunction, type FunctionTable, pure } from "./descriptor.ts";

/** What it costs to make a map, besides its entries. */
const MERGE_WORK = 200;

export const COLLECTION_FUNCTIONS: FunctionTable = {
  length: pure(["value"], length),
  keys: pure(["map"], (call) => [...call.map(0).keys()]),
  values: pure(["map"], (call) => [...call.map(0).values()]),
  range: pure(["from", "to?"], range),
  merge: pure(["map", "map…"], merge),
  deep_merge: defineFunction({
    parameters: ["map", "map…"],
    reads: [],
    since: "extendedLanguage",
    evaluate: deepMerge,
  }),
  flatten: pure(["array"], (call) => flattenInto([], call.array(0), call)),
  unique: pure(["array"], unique),
  sort: pure(["array"], sort),
};

function length(call: FunctionCall): Value {
  const value = call.value(0);
  if (isArray(value) || value instanceof Uint8Array) return value.length;
  if (isMap(value)) return value.size;
  if (typeof value !== "string") throw call.mismatch(0, "a string, an array, a map or bytes");
  return call.string(0).replace(/[\ud800-\udbff](?=[\udc00-\udfff])/g, "").length;
}

function range(call: FunctionCall): Value {
  const [from, to] = call.values.length > 1 ? [call.integer(0), call.integer(1)] : [0, call.integer(0)];
  const count = Math.max(0, to - from);
  call.budget.spend(count * 4, call.span);
  return Array.from({ length: count }, (_, index) => from + index);
}

function merge(call: FunctionCall): Value {
  const merged = new Map<string, Value>();
  for (const index of call.values.keys()) for (const [key, value] of call.map(index)) merged.set(key, value);
  return merged;
}

function deepMerge(call: FunctionCall): Value {
  return call.values
    .map((_, index) => call.map(index))
    .reduce((base, over) => mergedDeeply(base, over, call));
}

function mergedDeeply(base: ValueMap, over: ValueMap, call: FunctionCall): ValueMap {
  call.budget.spend(MERGE_WORK + (base.size + over.size) * 4, call.span);
  const merged = new Map(base);
  for (const [key, value] of over) {
    const earlier = base.get(key) ?? null;
    merged.set(key, isMap(earlier) && isMap(value) ? mergedDeeply(earlier, value, call) : value);
  }
  return merged;
}

function flattenInto(flat: Value[], items: readonly Value[], call: FunctionCall): Value[] {
  call.budget.spend(1 + items.length * 2, call.span);
  for (const item of items) {
    if (isArray(item)) flattenInto(flat, item, call);
    else flat.push(item);
  }
  return flat;
}

function unique(call: FunctionCall): Value {
  const scalars = new Set<Value>();
  const others: Value[] = [];
  return call.array(0).filter((item) => {
    if (typeOf(item) === "secret") throw call.mismatch(0, "values that can be compared", item);
    call.budget.read(typeof item === "string" ? item.length + 32 : 32, call.span);
    const scalar = amountOf(item) ?? item;
    if (typeof scalar !== "object") return !scalars.has(scalar) && Boolean(scalars.add(scalar));
    return !others.some((other) => equal(item, other, call)) && Boolean(others.push(item));
  });
}

function sort(call: FunctionCall): Value {
  const items = call.array(0);
  const odd = items.find((item) => typeof item !== "string" && amountOf(item) === undefined);
  if (odd !== undefined) throw call.mismatch(0, "an array of strings or of numbers", odd);
  call.budget.spend(items.length * Math.ceil(Math.log2(items.length + 1)), call.span);
  return items.toSorted((a, b) => compare("sort()", a, b, call));
}
