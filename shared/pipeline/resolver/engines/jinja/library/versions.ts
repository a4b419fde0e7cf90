import { quoted } from "../../../../diagnostics/wording.ts";
import { JinjaError } from "../error.ts";
import { holds } from "../python/comparison.ts";
import { parseInteger } from "../python/numbers.ts";
import { entryOf, takes } from "../python/signature.ts";
import { partsOf, str } from "../python/text.ts";
import { asString, isTrue, type PyValue, unsuitable } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import type { JinjaComparison } from "../syntax/ast.ts";

export const COMPARISON_NAMES: Readonly<Record<string, JinjaComparison>> = {
  "==": "==",
  eq: "==",
  "!=": "!=",
  ne: "!=",
  "<": "<",
  lt: "<",
  "<=": "<=",
  le: "<=",
  ">": ">",
  gt: ">",
  ">=": ">=",
  ge: ">=",
};

/** Turns a version into a list that sorts as it does. Undefined if it is not of this type. */
type VersionType = (text: string, work: JinjaWork) => PyValue[] | undefined;

const VERSION_TYPES: Readonly<Record<string, VersionType>> = {
  loose: (text, work) =>
    partsOf(text, /(\d+|[a-z]+)|\./, work)
      .filter(Boolean)
      .map(numberOrWord),
  strict(text) {
    const [found, major = "", minor = "", patch = "0", stage = "release", build = "0"] =
      /^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$/.exec(text) ?? [];
    return found === undefined ? undefined : [major, minor, patch, stage, build].map(numberOrWord);
  },
  semver: semantic,
  semantic,
};

export const versionTest = takes(
  "value version operator? strict? version_type?",
  (work, value, version, operator = "eq", isStrict = null, type = null) => {
    const comparison = entryOf(
      { ...COMPARISON_NAMES, "=": "==", "<>": "!=" } as const,
      asString(operator, work),
    );
    if (comparison === undefined) throw unsuitable("an operator such as '>='", operator);
    const name = isTrue(isStrict) ? "strict" : asString(type ?? "loose", work);
    const read = entryOf(VERSION_TYPES, name);
    if (read === undefined) throw unsuitable("the version_type 'loose', 'strict' or 'semver'", name);
    const keyOf = (given: PyValue): PyValue[] => {
      const key = isTrue(given) ? read(str(given, work), work) : undefined;
      if (key === undefined) throw new JinjaError(`${quoted(str(given, work))} is no ${name} version`);
      return key;
    };
    return holds(comparison, keyOf(value), keyOf(version), work);
  },
);

function numberOrWord(part: string): PyValue {
  return /^\d+$/.test(part) ? (parseInteger(part, 10) ?? part) : part;
}

/** A release follows its pre-releases, and in those a number comes before a word. */
function semantic(text: string, work: JinjaWork): PyValue[] | undefined {
  const [, core, preRelease] = /^(\d+\.\d+\.\d+)(?:-([\da-z.-]+))?(?:\+[\da-z.-]+)?$/i.exec(text) ?? [];
  if (core === undefined) return undefined;
  const labels = partsOf(preRelease ?? "", ".", work).map(numberOrWord);
  return [
    core.split(".").map(numberOrWord),
    preRelease === undefined,
    labels.map((label) => [typeof label === "string", label]),
  ];
}
