import type { PreviewGroup, PreviewView } from "../../../shared/protocol/api/previews.ts";
import { describeCommit } from "../../../shared/protocol/commit.ts";
import { renderDiagnostics } from "../language/diagnostics.ts";
import { counted, type Paint } from "../support/output.ts";
import { caveats, groupDetails, headline, nameList, shownGroups, totals } from "./wording.ts";

const unpainted: Paint = (_, text) => text;

// GitHub refuses a comment of more than 65,536 characters.
const BLOCKS_BUDGET = 40_000;

/** A preview as a comment on a pull request. */
export function renderMarkdown(view: PreviewView): string {
  const { groups, rest } = shownGroups(view);
  const warnings = view.warnings.length > 0 ? renderDiagnostics(view.warnings, unpainted).split("\n") : [];
  const budget = BLOCKS_BUDGET / (groups.length + 1);
  return [
    `## Preview of ${counted(view.total, "node")} in ${escaped(view.environment)}`,
    `**${totals(view)}.** Revision \`${view.revision.slice(0, 12)}\`.`,
    view.commit && `Commit ${codeSpan(describeCommit(view.commit))}`,
    ...groups.flatMap((group) => section(group, budget)),
    rest,
    ...(warnings.length > 0 ? ["### Warnings", fenced(warnings, budget)] : []),
    caveats(view)
      .slice(0, 10)
      .map((caveat) => `- ${escaped(caveat)}`)
      .join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function section(group: PreviewGroup, budget: number): string[] {
  const details = groupDetails(group, unpainted);
  const blocks = details.length > 0 ? [fenced(details, budget)] : [];
  return [`### ${escaped(headline(group))}`, escaped(nameList(group.nodes)), ...blocks];
}

/** The fence is longer than any sequence of backticks inside, so nothing from a node or a policy can close it. */
function fenced(lines: readonly string[], budget: number): string {
  let room = budget;
  const kept = lines.filter((line) => (room -= line.length + 1) >= 0);
  const cut = lines.length - kept.length;
  const text = [...kept, ...(cut > 0 ? [`… and ${counted(cut, "more line")}`] : [])].join("\n");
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
