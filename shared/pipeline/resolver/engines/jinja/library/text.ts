import { posix } from "node:path";
import { didYouMean, quoted } from "../../../../diagnostics/wording.ts";
import { Secret } from "../../../values/value.ts";
import { JinjaError } from "../error.ts";
import { percentFormat } from "../python/format.ts";
import { entryOf, type PyFunctions, takes } from "../python/signature.ts";
import { capitalized, replace, STRING_METHODS } from "../python/strings.ts";
import { codePoints, joined, linesOf, partsOf, repeated, replaced, str } from "../python/text.ts";
import {
  asCount,
  asString,
  Dict,
  isTrue,
  itemsOf,
  type PyFunction,
  type PyKeywords,
  type PyValue,
  Tuple,
} from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";

/** A filter that reads its subject as text, whatever it is. */
export function onText(
  signature: string,
  run: (work: JinjaWork, text: string, ...values: PyValue[]) => PyValue,
): PyFunction {
  return takes(`value ${signature}`, (work, value, ...values) => run(work, str(value, work), ...values));
}

function onPath(run: (path: string) => PyValue): PyFunction {
  return takes("path", (work, path) => run(asString(path, work)));
}

export const TEXT_FILTERS: PyFunctions = {
  string: takes("value", (work, value) => (value instanceof Secret ? value : str(value, work))),
  safe: takes("value", (work, value) => (value instanceof Secret ? value : str(value, work))),
  lower: onText("", (_, text) => text.toLowerCase()),
  upper: onText("", (_, text) => text.toUpperCase()),
  capitalize: onText("", (_, text) => capitalized(text)),
  title: onText("", (work, text) => replaced(text, /[^-\s({[<]+/g, capitalized, work)),
  trim: onText("chars?", (work, text, chars = null) => STRING_METHODS.strip(work, [text, chars], new Map())),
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
  indent: takes("s width? first? blank?", indent),
  truncate: onText("length? killwords? end? leeway?", truncate),
  wordwrap: onText("width? break_long_words? wrapstring? break_on_hyphens?", wordwrap),
  comment,

  basename: onPath((path) => path.slice(path.lastIndexOf("/") + 1)),
  dirname: onPath((path) => {
    const head = path.slice(0, path.lastIndexOf("/") + 1);
    return head.replace(/(?<=[^/])\/+$/, "");
  }),
  splitext: onPath((path) => {
    const dot = path.lastIndexOf(".");
    const hasStem = /[^.]/.test(path.slice(path.lastIndexOf("/") + 1, Math.max(0, dot)));
    return new Tuple(hasStem ? [path.slice(0, dot), path.slice(dot)] : [path, ""]);
  }),
  path_join: takes("paths", (work, paths) => {
    const parts = (typeof paths === "string" ? [paths] : itemsOf(paths, work)).map((part) =>
      asString(part, work),
    );
    const kept = parts.slice(
      Math.max(
        0,
        parts.findLastIndex((part) => part.startsWith("/")),
      ),
    );
    const ended = (part: string, index: number): string =>
      index === kept.length - 1 || part === "" || part.endsWith("/") ? part : `${part}/`;
    return joined(kept.map(ended), "", work);
  }),
  relpath: takes("path start", (work, path, start) =>
    relativePath(asString(path, work), asString(start, work), work),
  ),
};

function relativePath(path: string, start: string, work: JinjaWork): string {
  const [to = [], from = []] = [path, start].map((each) =>
    partsOf(posix.normalize(each), "/", work).filter((part) => part !== "" && part !== "."),
  );
  if (path.startsWith("/") !== start.startsWith("/") || from.includes(".."))
    throw new JinjaError("this relative path would depend on a working directory");
  const differing = from.findIndex((part, index) => part !== to[index]);
  const shared = differing < 0 ? from.length : differing;
  return [...from.slice(shared).map(() => ".."), ...to.slice(shared)].join("/") || ".";
}

function indent(
  work: JinjaWork,
  value: PyValue,
  width: PyValue = 4n,
  first: PyValue = false,
  blank: PyValue = false,
): string {
  const margin = typeof width === "string" ? width : repeated(" ", asCount(width), work);
  const isIndented = (line: string, index: number): boolean =>
    index === 0 ? isTrue(first) : line !== "" || isTrue(blank);
  const lines = linesOf(`${asString(value, work)}\n`, false, work);
  return joined(
    lines.map((line, index) => (isIndented(line, index) ? margin + line : line)),
    "\n",
    work,
  );
}

function truncate(
  work: JinjaWork,
  text: string,
  length: PyValue = 255n,
  killsWords: PyValue = false,
  end: PyValue = "...",
  leeway: PyValue = null,
): string {
  const [points, ending] = [codePoints(text, work), asString(end, work)];
  const room = asCount(length) - codePoints(ending, work).length;
  if (room < 0) throw new JinjaError("the length is shorter than the end");
  if (points.length <= asCount(length) + asCount(leeway ?? 5n)) return text;
  const kept = typeof points === "string" ? points.slice(0, room) : points.slice(0, room).join("");
  return (isTrue(killsWords) || !kept.includes(" ") ? kept : kept.slice(0, kept.lastIndexOf(" "))) + ending;
}

const AROUND_SPACE = /(?<=[ \t])(?![ \t])|(?<![ \t])(?=[ \t])/u;
const AROUND_SPACE_OR_AFTER_HYPHEN = new RegExp(
  `${AROUND_SPACE.source}|(?<=(?:\\p{L}{2}|\\p{L}-\\p{L})-)(?=\\p{L}-?\\p{L})`,
  "u",
);

function wordwrap(
  work: JinjaWork,
  text: string,
  width: PyValue = 79n,
  breaksWords: PyValue = true,
  separator: PyValue = null,
  atHyphens: PyValue = true,
): string {
  const [limit, lineEnd] = [asCount(width), asString(separator ?? "\n", work)];
  if (limit < 1) throw new JinjaError("the width must be positive");
  const wrap = (paragraph: string): string => {
    const chunks = partsOf(
      paragraph,
      isTrue(atHyphens) ? AROUND_SPACE_OR_AFTER_HYPHEN : AROUND_SPACE,
      work,
    ).reverse();
    const lines: string[] = [];
    while (chunks.length > 0) {
      work.members(1);
      if (lines.length > 0 && chunks.at(-1)?.trim() === "") chunks.pop();
      let line = "";
      while (line.length + (chunks.at(-1)?.length ?? Infinity) <= limit) line += chunks.pop() ?? "";
      const long = chunks.at(-1) ?? "";
      if (long.length > limit && isTrue(breaksWords)) {
        const fitting = long.slice(0, limit - line.length);
        const piece = (isTrue(atHyphens) ? /^-*[^-].*-/.exec(fitting)?.[0] : undefined) ?? fitting;
        [line, chunks[chunks.length - 1]] = [line + piece, long.slice(piece.length)];
        if (piece === "") lines.push(line);
        if (piece === "") continue;
      } else if (long.length > limit && line === "") line = chunks.pop() ?? "";
      if (line.trim() !== "") lines.push(line.trimEnd());
    }
    return joined(lines, lineEnd, work);
  };
  return joined(linesOf(text, false, work).map(wrap), lineEnd, work);
}

const COMMENT_STYLES: Readonly<
  Record<string, readonly [decoration: string, beginning?: string, end?: string]>
> = {
  plain: ["# "],
  erlang: ["% "],
  c: ["// "],
  cblock: [" * ", "/*", " */"],
  xml: [" - ", "<!--", "-->"],
};

function comment(work: JinjaWork, [text = null, given]: readonly PyValue[], keywords: PyKeywords): string {
  const name = asString(given ?? keywords.get("style") ?? "plain", work);
  const style = entryOf(COMMENT_STYLES, name);
  if (style === undefined)
    throw new JinjaError(`there is no style ${quoted(name)}`, {
      suggestion: didYouMean(name, Object.keys(COMMENT_STYLES)),
    });
  const option = (key: string, otherwise = ""): string => asString(keywords.get(key) ?? otherwise, work);
  const times = (key: string, line: string): string => repeated(line, asCount(keywords.get(key) ?? 1n), work);
  const [newline, decoration] = [option("newline", "\n"), option("decoration", style[0])];
  const [beginning, end, bare] = [
    option("beginning", style[1]),
    option("end", style[2]),
    decoration.trimEnd(),
  ];
  const prefix = option("prefix", bare);
  const decorated = decoration + replace(asString(text, work), newline, newline + decoration, -1, work);
  return [
    beginning && beginning + newline,
    prefix && times("prefix_count", prefix === newline ? newline : prefix + newline),
    replace(decorated, decoration + newline, bare + newline, -1, work),
    times("postfix_count", newline + option("postfix", bare)),
    end && newline + end,
  ].join("");
}
