import { foldRechecks } from "../../../shared/preview/outline.ts";
import { risks } from "../../../shared/preview/risks.ts";
import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import { describeCommit } from "../../../shared/protocol/commit.ts";
import { counted, nameList } from "../../../shared/protocol/wording.ts";
import { renderDiagnostics } from "../language/diagnostics.ts";
import { indented } from "../render/details.ts";
import { type Paint, plainLine } from "../support/output.ts";
import { DIFF_MARKER, headline, leftBehindHeadline, sectionLines, thingLines } from "./sections.ts";
import { caveats, title, totals } from "./wording.ts";

interface Block {
  readonly heading: string;
  readonly lines: readonly string[];
}

const unpainted: Paint = (_, text) => text;

// GitHub refuses a comment of more than 65,536 characters.
const BLOCKS_BUDGET = 50_000;
const MIN_BLOCK_BUDGET = 500;
const CUT_SHORT =
  "**This comment is too long to show everything.** Do not approve it without the whole preview.";

/** A preview as a comment on a pull request. */
export function renderMarkdown(view: PreviewView): string {
  const { sections, rechecks } = foldRechecks(view.sections);
  const blocks = blocksOf({ ...view, sections });
  const fitted = withinBudget(blocks);
  return [
    `## ${title(view)} in ${escaped(view.environment)}`,
    `**${totals(view)}.**${view.revision ? ` Revision \`${view.revision.slice(0, 12)}\`.` : ""}`,
    view.commit && `Commit ${codeSpan(describeCommit(view.commit))}`,
    ...risks(view).map((risk) => `**${escaped(risk)}**`),
    fitted !== blocks && CUT_SHORT,
    ...fitted.flatMap(({ heading, lines }) => [heading, lines.length > 0 && fenced(lines)]),
    fitted.length < blocks.length && `… and ${counted(blocks.length - fitted.length, "more section")}.`,
    rechecks && codeSpan(plainLine(rechecks).slice(0, MIN_BLOCK_BUDGET)),
    caveats(view)
      .slice(0, 10)
      .map((caveat) => `- ${escaped(caveat)}`)
      .join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function blocksOf({ sections, leftBehind, warnings }: PreviewView): Block[] {
  const block = (text: string, nodes: readonly string[], lines: string[]): Block => ({
    heading: `### ${escaped(text)}\n\n${escaped(nameList(nodes))}`,
    lines,
  });
  const blocks = [
    ...sections.map((each) => block(headline(each), each.nodes, sectionLines(each, unpainted))),
    ...leftBehind.map((each) =>
      block(leftBehindHeadline(each), each.nodes, indented(thingLines(each, unpainted), 2)),
    ),
  ];
  if (warnings.length === 0) return blocks;
  return [...blocks, { heading: "### Warnings", lines: renderDiagnostics(warnings, unpainted).split("\n") }];
}

/** The same list if all fits. Otherwise the longest blocks are cut first. */
function withinBudget(blocks: readonly Block[]): readonly Block[] {
  const sizeOf = ({ heading, lines }: Block): number => lengthOf([heading, ...lines]);
  if (blocks.reduce((sum, block) => sum + sizeOf(block), 0) <= BLOCKS_BUDGET) return blocks;
  let room = BLOCKS_BUDGET;
  const kept = blocks.filter(
    (block) => (room -= Math.min(sizeOf(block), block.heading.length + MIN_BLOCK_BUDGET)) >= 0,
  );
  room = BLOCKS_BUDGET;
  const fitted = new Map<Block, Block>();
  for (const block of kept.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    const share = room / (kept.length - fitted.size) - block.heading.length;
    const shorter = { ...block, lines: cutTo(block.lines, share) };
    fitted.set(block, shorter);
    room -= sizeOf(shorter);
  }
  return kept.map((block) => fitted.get(block) ?? block);
}

/** Diffs go before any step or command does. */
function cutTo(lines: readonly string[], budget: number): readonly string[] {
  if (lengthOf(lines) <= budget) return lines;
  const isDiff = (line: string): boolean => line.includes(DIFF_MARKER);
  let [room, roomForDiffs] = [budget, budget - lengthOf(lines.filter((line) => !isDiff(line)))];
  const kept = lines.filter(
    (line) => (isDiff(line) ? (roomForDiffs -= line.length + 1) : (room -= line.length + 1)) >= 0,
  );
  return [...kept, `… ${counted(lines.length - kept.length, "line")} left out`];
}

function lengthOf(lines: readonly string[]): number {
  return lines.reduce((sum, line) => sum + line.length + 1, 0);
}

/** The fence is longer than any sequence of backticks inside, so nothing from a node or a policy can close it. */
function fenced(lines: readonly string[]): string {
  // A line of a diff is coloured only if its sign comes first.
  const text = lines.map((line) => line.slice(line.indexOf(DIFF_MARKER) + 1)).join("\n");
  const longest = (text.match(/`+/g) ?? []).reduce((max, ticks) => Math.max(max, ticks.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}diff\n${text}\n${fence}`;
}

/** In a code span a text mentions nobody, closes no issue and links nowhere. */
function codeSpan(text: string): string {
  const ticks = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${ticks} ${text} ${ticks}`;
}

function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<>&|~#@$]/g, "\\$&");
}
