import { fold, type Folded } from "../../../shared/preview/folding.ts";
import {
  mayRemove,
  outlineOf,
  outlineOfGuards,
  type StepOutline,
  summarizeSection,
} from "../../../shared/preview/outline.ts";
import type {
  PreviewLeftBehind,
  PreviewSection,
  PreviewStep,
} from "../../../shared/protocol/api/preview-sections.ts";
import { LEFT_BEHIND_HEADING } from "../../../shared/protocol/left-behind.ts";
import { groupBy } from "../../../shared/protocol/lists.ts";
import { stepNote } from "../../../shared/protocol/step-wording.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { renderDiagnostics } from "../language/diagnostics.ts";
import {
  type Entry,
  indented,
  markOfPlanned,
  renderChanges,
  renderDiff,
  renderEntries,
} from "../render/details.ts";
import { leftBehindLines } from "../render/left-behind.ts";
import { type Paint, plainLine } from "../support/output.ts";

/** Stands before each line of a diff, after its indentation. No text of a policy or a node reaches a line with one. */
export const DIFF_MARKER = "\0";

/** Such as `412 nodes: 3 changes`. */
export function headline(section: PreviewSection): string {
  return `${counted(section.nodes.length, "node")}: ${plainLine(summarizeSection(section))}`;
}

export function sectionLines(section: PreviewSection, paint: Paint): string[] {
  const { steps, unmanaged, varies } = section;
  return [
    ...(varies ? [paint("dim", "The values differ from node to node, and only one node's were kept.")] : []),
    ...errorLines(section, paint),
    ...renderEntries(
      steps.map((step) => entryOf(step, paint)),
      paint,
    ),
    ...newGuardLines(section, paint),
    ...(unmanaged.length > 0 ? [paint("yellow", "No longer managed, and left as it is:")] : []),
    ...indented(unmanaged.map(plainLine), 2),
  ];
}

export function leftBehindHeadline({ nodes }: PreviewLeftBehind): string {
  return `${counted(nodes.length, "node")}: ${LEFT_BEHIND_HEADING.toLowerCase()}`;
}

export function thingLines({ things }: PreviewLeftBehind, paint: Paint): string[] {
  return leftBehindLines(things, paint, "--json lists all");
}

function errorLines({ diagnostics }: PreviewSection, paint: Paint): string[] {
  const bySite = groupBy(diagnostics, ({ code, place }) => JSON.stringify([code, place]));
  return [...bySite.values()]
    .flatMap((errors) => fold(errors, ({ message }) => message))
    .flatMap((error) => captioned(error, (one) => renderDiagnostics([one], paint).split("\n"), paint));
}

function newGuardLines({ newGuards }: PreviewSection, paint: Paint): string[] {
  const lines = newGuards.flatMap(({ declaration, guards }) => [
    paint("bold", plainLine(declaration)),
    ...indented(commandLines(outlineOfGuards(guards), paint), 2),
  ]);
  if (lines.length === 0) return [];
  return [paint("yellow", "New guards, which run whenever the node is checked:"), ...indented(lines, 2)];
}

function commandLines(commands: StepOutline["commands"], paint: Paint): string[] {
  return commands.flatMap((command) => captioned(command, (lines) => lines.map(plainLine), paint));
}

function entryOf(step: PreviewStep, paint: Paint): Entry {
  const { places, changes, commands, caveats, diff } = outlineOf(step);
  return {
    name: step.name,
    origin: { declaration: step.declaration, place: places },
    mark: markOfPlanned(step.when, step.action),
    note: [stepNote(step), mayRemove(step) && "removes"].filter(Boolean).join("; ") || undefined,
    details: [
      ...changes.flatMap((change) => captioned(change, (one) => renderChanges([one], paint), paint)),
      ...commandLines(commands, paint),
      ...caveats.map((caveat) => paint("yellow", plainLine(caveat))),
      ...(diff.length > 0 ? renderDiff(diff.join("\n"), paint).map((line) => DIFF_MARKER + line) : []),
    ],
  };
}

function captioned<T>(
  { variant, caption }: Folded<T>,
  render: (variant: T) => string[],
  paint: Paint,
): string[] {
  const [first = "", ...rest] = render(variant);
  return [caption === undefined ? first : `${first}  ${paint("cyan", `(${plainLine(caption)})`)}`, ...rest];
}
