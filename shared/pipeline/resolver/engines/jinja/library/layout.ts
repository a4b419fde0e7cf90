import { didYouMean, quoted } from "../../../../diagnostics/wording.ts";
import { JinjaError } from "../error.ts";
import { entryOf, type PyFunctions, takes } from "../python/signature.ts";
import { replace } from "../python/strings.ts";
import { codePoints, joined, linesOf, partsOf, repeated } from "../python/text.ts";
import { asCount, asString, isTrue, type PyKeywords, type PyValue } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import { aroundSecrets } from "./secrets.ts";
import { onText } from "./text.ts";

/** The filters that arrange the lines of a text. */
export const LAYOUT_FILTERS: PyFunctions = {
  indent: aroundSecrets(takes("s width? first? blank?", indent)),
  truncate: onText("length? killwords? end? leeway?", truncate),
  wordwrap: onText("width? break_long_words? wrapstring? break_on_hyphens?", wordwrap),
  comment,
};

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
