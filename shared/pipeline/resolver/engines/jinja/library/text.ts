import { Secret } from "../../../values/value.ts";
import { percentFormat } from "../python/format.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import { capitalized, replace, STRING_METHODS } from "../python/strings.ts";
import { partsOf, replaced, str } from "../python/text.ts";
import { asCount, Dict, type PyFunction, type PyValue, Tuple } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import { aroundSecrets } from "./secrets.ts";

/** A filter that reads its subject as text, whatever it is. */
export function onText(
  signature: string,
  run: (work: JinjaWork, text: string, ...values: PyValue[]) => PyValue,
): PyFunction {
  return takes(`value ${signature}`, (work, value, ...values) => run(work, str(value, work), ...values));
}

export const TEXT_FILTERS: PyFunctions = {
  string: takes("value", (work, value) => (value instanceof Secret ? value : str(value, work))),
  safe: takes("value", (work, value) => (value instanceof Secret ? value : str(value, work))),
  lower: onText("", (_, text) => text.toLowerCase()),
  upper: onText("", (_, text) => text.toUpperCase()),
  capitalize: onText("", (_, text) => capitalized(text)),
  title: onText("", (work, text) => replaced(text, /[^-\s({[<]+/g, capitalized, work)),
  trim: aroundSecrets(
    onText("chars?", (work, text, chars = null) => STRING_METHODS.strip(work, [text, chars], new Map())),
  ),
  center: onText("width?", (work, text, width = 80n) =>
    STRING_METHODS.center(work, [text, width], new Map()),
  ),
  split: STRING_METHODS.split,
  replace: onText("old new count?", (work, text, old, replacement, count = null) =>
    replace(text, str(old, work), str(replacement, work), count === null ? -1 : asCount(count), work),
  ),
  format: (work, [template = null, ...values], keywords) =>
    percentFormat(str(template, work), keywords.size > 0 ? new Dict(keywords) : new Tuple(values), work),
  wordcount: onText("", (work, text) => BigInt(partsOf(text, /[\p{L}\p{N}_]+/u, work).length - 1)),
};
