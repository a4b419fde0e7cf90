import { groupOf, matchesOf, type PyPattern, substituted } from "../python/regex.ts";
import type { PyFunctions } from "../python/signature.ts";
import { replaced, str } from "../python/text.ts";
import {
  asCount,
  asString,
  isTrue,
  type PyFunction,
  type PyValue,
  Tuple,
  unsuitable,
} from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import { onText } from "./text.ts";

const ANCHORS: ReadonlyMap<PyValue, PyPattern["anchor"]> = new Map([
  ["match", "start"],
  ["fullmatch", "whole"],
] as const);

export const PATTERN_FILTERS: PyFunctions = {
  regex_replace: onText(
    "pattern? replacement? ignorecase? multiline? count?",
    (work, text, source = "", replacement = "", ignoresCase = false, isMultiline = false, count = 0n) =>
      substituted(
        patternOf(source, ignoresCase, isMultiline, work),
        asString(replacement, work),
        text,
        asCount(count),
        work,
      ),
  ),
  regex_findall: onText(
    "regex multiline? ignorecase?",
    (work, text, source, isMultiline = false, ignoresCase = false) =>
      Array.from(matchesOf(patternOf(source, ignoresCase, isMultiline, work), text, work), ({ groups }) =>
        groups.length <= 2 ? (groups.at(-1) ?? "") : new Tuple(groups.slice(1).map((group) => group ?? "")),
      ),
  ),
  regex_search(work, [value = null, source = null, ...references], keywords) {
    const pattern = patternOf(
      source,
      keywords.get("ignorecase") ?? false,
      keywords.get("multiline") ?? false,
      work,
    );
    const [match] = matchesOf(pattern, str(value, work), work);
    if (match === undefined) return null;
    if (references.length === 0) return groupOf(match, "0");
    return references.map((reference) => {
      const [, name, number] = /^\\(?:g<(\w+)>|(\d+))/.exec(asString(reference, work)) ?? [];
      const group = name ?? number;
      if (group === undefined) throw unsuitable(String.raw`a group such as '\\1' or '\\g<name>'`, reference);
      return groupOf(match, group);
    });
  },
  regex_escape: onText("re_type?", (work, text, type = "python") => {
    if (type !== "python" && type !== "posix_basic") throw unsuitable("'python' or 'posix_basic'", type);
    const special = type === "python" ? /[()[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]/g : /[\].[^$*\\]/g;
    return replaced(text, special, (sign) => `\\${sign}`, work);
  }),
};

export const PATTERN_TESTS: PyFunctions = {
  match: patternTest("match"),
  search: patternTest("search"),
  regex: patternTest("search"),
};

function patternOf(source: PyValue, ignoresCase: PyValue, isMultiline: PyValue, work: JinjaWork): PyPattern {
  return {
    source: asString(source, work),
    ignoresCase: isTrue(ignoresCase),
    isMultiline: isTrue(isMultiline),
  };
}

function patternTest(defaultType: string): PyFunction {
  return onText(
    "pattern? ignorecase? multiline? match_type?",
    (work, text, source = "", ignoresCase = false, isMultiline = false, type = defaultType) => {
      const pattern = { ...patternOf(source, ignoresCase, isMultiline, work), anchor: ANCHORS.get(type) };
      return matchesOf(pattern, text, work).next().done !== true;
    },
  );
}
