import type { PreviewGroup, PreviewOutcome, PreviewView } from "../../../shared/protocol/api/previews.ts";
import { renderDiagnostics } from "../language/diagnostics.ts";
import { indented } from "../render/details.ts";
import { commitLine } from "../revisions/render.ts";
import { type Colour, counted, type Paint } from "../support/output.ts";
import { caveats, groupDetails, headline, nameList, shownGroups, totals } from "./wording.ts";

const COLOURS: Readonly<Record<PreviewOutcome, Colour>> = {
  error: "red",
  changed: "yellow",
  "may-change": "cyan",
  unchanged: "green",
  unknown: "blue",
};

export function renderPreview(view: PreviewView, paint: Paint): string {
  const { groups, rest } = shownGroups(view);
  const title = paint("bold", `Preview of ${counted(view.total, "node")} in ${view.environment}:`);
  return [
    renderDiagnostics(view.warnings, paint),
    ...groups.map((group) => renderGroup(group, paint)),
    rest,
    [`${title} ${totals(view)}.`, ...commitLine(view.commit), ...caveats(view)].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function renderGroup(group: PreviewGroup, paint: Paint): string {
  const heading = `${paint(COLOURS[group.outcome], headline(group))}  ${paint("dim", `(${nameList(group.nodes)})`)}`;
  return [heading, ...indented(groupDetails(group, paint), 2)].join("\n");
}
