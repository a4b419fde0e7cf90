import type {
  PreviewCommand,
  PreviewDiff,
  PreviewHunk,
  PreviewSection,
  PreviewStep,
  PreviewValue,
} from "../protocol/api/preview-sections.ts";
import { groupBy } from "../protocol/lists.ts";
import { BUILTIN_PREFIX } from "../protocol/plan.ts";
import { commandText } from "../protocol/step-wording.ts";
import { counted, nameList, tally } from "../protocol/wording.ts";
import { fold, type Folded, onNodes } from "./folding.ts";
import { diffHeader, hunkLines } from "./hunks.ts";
import { isOwnCommand } from "./steps.ts";

// What is said of a preview's sections, in the same words in a terminal, in Markdown and in the dashboard.

/** All that a reviewer is shown of a step. */
export interface StepOutline {
  readonly places: string;
  readonly changes: readonly Folded<PreviewValue>[];
  readonly commands: readonly Folded<readonly string[]>[];
  /** Why a diff is missing, or is not exactly what will happen. */
  readonly caveats: readonly string[];
  /** The lines of a unified diff. A hunk's header ends with the nodes that have it. */
  readonly diff: readonly string[];
}

const CAVEATS: Readonly<Record<PreviewDiff["basis"], string | undefined>> = {
  exact: undefined,
  drifted: "The file has drifted, so only the change between the revisions is known",
  unknown: "What the file holds now is not known, so this is only what the policy changes",
  partial: "Of this file, only the declared text is known",
  sensitive: "The content is sensitive, so there is no diff",
};

/** Such as `3 changes (1 removal), 1 to refresh`. */
export function summarizeSection({ outcome, steps, unmanaged, diagnostics }: PreviewSection): string {
  if (outcome === "unknown") return "unknown, with no snapshot or no revision yet";
  if (outcome === "error") {
    const sites = [...new Set(diagnostics.map(({ place }) => place && `${place.file}:${place.line}`))];
    const errors = sites.length === 1 ? "error" : `${sites.length} errors`;
    return sites[0] === undefined
      ? errors
      : `${errors}${sites.length > 1 ? ", the first" : ""} at ${sites[0]}`;
  }
  const count = (wanted: (step: PreviewStep) => unknown): number => steps.filter(wanted).length;
  const certain = count(({ when }) => when === "always");
  const counts = [
    certain > 0 && counted(certain, "change"),
    tally([
      [count(({ when }) => when === "refresh"), "to refresh"],
      [count(({ when, unobserved }) => when === "recheck" && unobserved), "may change"],
      [count(({ when, unobserved }) => when === "recheck" && !unobserved), "to recheck"],
      [unmanaged.length, "no longer managed"],
    ]),
  ];
  const [removals, reboots] = [count(({ action }) => action === "remove"), count(({ reboot }) => reboot)];
  const risks = [removals > 0 && counted(removals, "removal"), reboots > 0 && "a reboot"].filter(Boolean);
  return (
    (counts.filter(Boolean).join(", ") || "no changes") +
    (risks.length > 0 ? `, with ${risks.join(" and ")}` : "")
  );
}

/** Takes out the steps that follow only from order, and says one line of them all. */
export function foldRechecks(all: readonly PreviewSection[]): {
  sections: PreviewSection[];
  rechecks?: string;
} {
  const sections = all.flatMap((section) => {
    const steps = section.steps.filter((step) => !step.orderOnly);
    const hadOnlyRechecks = section.steps.length > 0 && steps.length + section.unmanaged.length === 0;
    return hadOnlyRechecks ? [] : [{ ...section, steps }];
  });
  const folded = new Set(
    all.flatMap(({ steps }) =>
      steps.filter(({ orderOnly }) => orderOnly).map(({ declaration }) => declaration),
    ),
  );
  if (folded.size === 0) return { sections };
  return {
    sections,
    rechecks: `Not expected to run, but checked again after those changes: ${nameList([...folded], 3)}.`,
  };
}

export function outlineOf(step: PreviewStep): StepOutline {
  const diff = diffLines(step);
  // A diff replaces the hashes, and a guard command's result says only that the step has to run.
  const isInformative = ({ field }: PreviewValue): boolean =>
    field !== "succeeds" && field !== "holds" && !(field === "content" && diff.length > 0);
  const byField = groupBy(step.changes.filter(isInformative), ({ field }) => field);
  const commands = step.commands.filter((command) => isWorthShowing(command, step, diff.length > 0));
  return {
    places: nameList([...new Set(step.positions.map(({ place }) => place))], 3),
    changes: [...byField.values()].flatMap((values) =>
      fold(values, ({ from, to }) => JSON.stringify([from, to])),
    ),
    commands: fold(commands, (command) => commandLines(command).join("\n")).map(({ variant, caption }) => ({
      variant: commandLines(variant),
      caption,
    })),
    caveats: caveatsOf(step.diffs),
    diff,
  };
}

/** The changes say more than a builtin or a standard type's script does, unless it has an input or runs a validator. */
function isWorthShowing(
  { command, stdin, ...rest }: PreviewCommand,
  step: PreviewStep,
  hasDiff: boolean,
): boolean {
  const words = [command].flat();
  if (words[0]?.startsWith(BUILTIN_PREFIX))
    return (stdin !== undefined && !hasDiff) || (words.includes("--") && step.action !== "remove");
  if (!isOwnCommand(step)) return !words.some((word) => word.includes("\n"));
  return command !== step.name || (stdin ?? rest.user ?? rest.cwd ?? rest.env ?? rest.nodes) !== undefined;
}

function commandLines({ command, user, cwd, env = {}, stdin }: PreviewCommand): string[] {
  return [
    ...commandText(command).split("\n"),
    ...(user === undefined ? [] : [`  user: ${user}`]),
    ...(cwd === undefined ? [] : [`  cwd: ${cwd}`]),
    ...Object.entries(env).map(([name, value]) => `  env: ${name}=${value}`),
    ...(stdin?.replace(/\n$/, "").split("\n") ?? []).map((line) => `  input: ${line}`),
  ];
}

function caveatsOf(diffs: readonly PreviewDiff[]): string[] {
  const sentences = diffs.flatMap(({ basis, note, nodes }) =>
    [CAVEATS[basis], note].flatMap((text) => (text === undefined ? [] : [{ text, nodes }])),
  );
  const merged = [...groupBy(sentences, ({ text }) => text)].map(([text, same]) => ({
    text,
    nodes: same[0].nodes && same.flatMap(({ nodes = [] }) => nodes).sort(),
  }));
  return fold(merged, ({ text }) => text).map(
    ({ variant, caption }) => variant.text + (caption ? ` (${caption})` : ""),
  );
}

function diffLines({ diffs, hunks }: PreviewStep): string[] {
  const [first] = diffs;
  if (first === undefined || hunks.length === 0) return [];
  const header = diffHeader({ ...first, created: diffs.every(({ created }) => created) || undefined });
  const isPartial = diffs.every(({ basis }) => basis === "partial");
  return [
    ...header,
    ...fold(hunks, ({ lines }) => lines.join("\n")).flatMap((hunk) => shownHunk(hunk, isPartial)),
  ];
}

/** In the commonest of its contexts. */
function shownHunk(
  { variant: { lines, contexts }, caption }: Folded<PreviewHunk>,
  isPartial: boolean,
): string[] {
  const [context] = contexts;
  if (context === undefined) return lines;
  const [range, ...body] = hunkLines(lines, context);
  const sample = contexts.length > 1 && `context as ${onNodes(context.nodes ?? [])}`;
  const heading = [caption, sample].filter(Boolean).join("; ");
  return [[isPartial ? "@@" : range, heading].filter(Boolean).join(" "), ...body];
}
