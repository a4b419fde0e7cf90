import { foldRechecks } from "../../../shared/preview/outline.ts";
import { risks } from "../../../shared/preview/risks.ts";
import type {
  PreviewLeftBehind,
  PreviewOutcome,
  PreviewSection,
} from "../../../shared/protocol/api/preview-sections.ts";
import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import { nameList } from "../../../shared/protocol/wording.ts";
import { renderDiagnostics } from "../language/diagnostics.ts";
import { indented } from "../render/details.ts";
import { commitLine } from "../revisions/render.ts";
import { type Colour, type Paint, plainLine } from "../support/output.ts";
import { DIFF_MARKER, headline, leftBehindHeadline, sectionLines, thingLines } from "./sections.ts";
import { caveats, title, totals } from "./wording.ts";

const COLOURS: Readonly<Record<PreviewOutcome, Colour>> = {
  error: "red",
  changed: "yellow",
  "may-change": "cyan",
  unchanged: "green",
  unknown: "blue",
};

export function renderPreview(view: PreviewView, paint: Paint): string {
  const { sections, rechecks } = foldRechecks(view.sections);
  const heading = paint("bold", `${title(view)} in ${view.environment}:`);
  return [
    renderDiagnostics(view.warnings, paint),
    ...sections.map((section) => renderSection(section, paint)),
    rechecks && paint("dim", plainLine(rechecks)),
    ...view.leftBehind.map((section) => renderLeftBehindOn(section, paint)),
    [
      `${heading} ${totals(view)}.`,
      ...risks(view).map((risk) => paint("red", risk)),
      ...commitLine(view.commit),
      ...caveats(view),
    ].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function renderSection(section: PreviewSection, paint: Paint): string {
  const heading = `${paint(COLOURS[section.outcome], headline(section))}  ${paint("dim", `(${nameList(section.nodes)})`)}`;
  return [heading, ...indented(sectionLines(section, paint), 2)].join("\n").replaceAll(DIFF_MARKER, "");
}

function renderLeftBehindOn(section: PreviewLeftBehind, paint: Paint): string {
  const heading = `${paint("yellow", leftBehindHeadline(section))}  ${paint("dim", `(${nameList(section.nodes)})`)}`;
  return [heading, ...indented(thingLines(section, paint), 2)].join("\n");
}
