import { compute } from "../python/arithmetic.ts";
import { contains, equals, holds } from "../python/comparison.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import { STRING_METHODS } from "../python/strings.ts";
import {
  asString,
  isTrue,
  itemsOf,
  numberIn,
  type PyFunction,
  PyObject,
  type PyValue,
  typeName,
  Undefined,
} from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import type { JinjaComparison } from "../syntax/ast.ts";
import { PATTERN_TESTS } from "./patterns.ts";
import { onText } from "./text.ts";
import { COMPARISON_NAMES, versionTest } from "./versions.ts";

const COLLECTIONS = ["str", "list", "tuple", "dict"];
const FALSE_WORDS = ["n", "no", "off", "0", "false", "f"];

const subset = takes("a b", (work, a, b) => isSubset(a, b, work));
const superset = takes("a b", (work, a, b) => isSubset(b, a, work));
const nan = is((value) => Number.isNaN(value));
const absolute = takes("path", (work, path) => asString(path, work).startsWith("/"));

/** The tests that need no other test or filter. */
export const PLAIN_TESTS: PyFunctions = {
  defined: is((value) => !(value instanceof Undefined)),
  undefined: is((value) => value instanceof Undefined),
  none: is((value) => value === null),
  true: is((value) => value === true),
  false: is((value) => value === false),
  boolean: isOfType("bool"),
  integer: isOfType("int"),
  float: isOfType("float"),
  number: is((value) => numberIn(value) !== undefined),
  string: isOfType("str"),
  mapping: isOfType("dict"),
  sequence: isOfType(...COLLECTIONS),
  iterable: is((value) =>
    value instanceof Undefined ? value.use(true) : COLLECTIONS.includes(typeName(value)),
  ),
  callable: is((value) => value instanceof PyObject && value.call !== undefined),
  sameas: takes("value other", (work, a, b) => (typeName(a) === "str" ? equals(a, b, work) : a === b)),
  lower: onText("", (work, text) => STRING_METHODS.islower(work, [text], new Map())),
  upper: onText("", (work, text) => STRING_METHODS.isupper(work, [text], new Map())),
  odd: takes("value", (work, value) => equals(compute("%", value, 2n, work), 1n, work)),
  even: takes("value", (work, value) => equals(compute("%", value, 2n, work), 0n, work)),
  divisibleby: takes("value num", (work, value, divisor) =>
    equals(compute("%", value, divisor, work), 0n, work),
  ),
  ...Object.fromEntries(
    Object.entries(COMPARISON_NAMES).map(([name, operator]) => [name, comparing(operator)]),
  ),
  equalto: comparing("=="),
  lessthan: comparing("<"),
  greaterthan: comparing(">"),
  in: comparing("in"),

  contains: takes("seq value", (work, container, item) => contains(container, item, work)),
  subset,
  issubset: subset,
  superset,
  issuperset: superset,
  any: takes("value", (work, value) => itemsOf(value, work).some(isTrue)),
  all: takes("value", (work, value) => itemsOf(value, work).every(isTrue)),
  truthy: takes("value convert_bool?", (work, value, converts = false) => isTruthy(value, converts, work)),
  falsy: takes("value convert_bool?", (work, value, converts = false) => !isTruthy(value, converts, work)),
  nan,
  isnan: nan,
  abs: absolute,
  is_abs: absolute,
  version: versionTest,
  version_compare: versionTest,
  ...PATTERN_TESTS,
};

function is(test: (value: PyValue) => boolean): PyFunction {
  return takes("value", (_, value) => test(value));
}

function isOfType(...names: string[]): PyFunction {
  return is((value) => names.includes(typeName(value)));
}

function comparing(operator: JinjaComparison): PyFunction {
  return takes("a b", (work, a, b) => holds(operator, a, b, work));
}

function isSubset(a: PyValue, b: PyValue, work: JinjaWork): boolean {
  const whole = itemsOf(b, work);
  return itemsOf(a, work).every((item) => contains(whole, item, work));
}

function isTruthy(value: PyValue, converts: PyValue, work: JinjaWork): boolean {
  const readsWord = isTrue(converts) && typeName(value) === "str";
  return isTrue(value) && !(readsWord && FALSE_WORDS.includes(asString(value, work).trim().toLowerCase()));
}
