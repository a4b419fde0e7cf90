import { formatDuration, SECOND } from "../../../shared/protocol/duration.ts";
import type { Origin } from "../../../shared/protocol/plan.ts";
import { STEP_STATES, type StepResult, type StepState } from "../../../shared/protocol/step-result.ts";
import { type Drift, DRIFT_HEADING } from "../../../shared/protocol/verification.ts";
import { counted, tally } from "../../../shared/protocol/wording.ts";
import { type Paint, plain, plainLine } from "../support/output.ts";
import { type Entry, type Mark, markOfChanges, renderChanges, renderDiff, renderEntries } from "./details.ts";

export type ResultWithOrigin = StepResult & { readonly origin: Origin };

export interface ResultOptions {
  /** Also list the steps that had nothing to do. */
  readonly unchanged?: boolean;
}

const MARKS: Readonly<Record<Exclude<StepState, "changed">, Mark>> = {
  unchanged: { symbol: "=", colour: "dim" },
  failed: { symbol: "✗", colour: "red" },
  skipped: { symbol: "»", colour: "yellow" },
  interrupted: { symbol: "!", colour: "red" },
};

const DRIFTED: Mark = { symbol: "≠", colour: "yellow" };

const OUTPUT_LINES = { succeeded: 10, failed: 40 };

/** Each step under its declaration, with its changes, its diff and the end of its output. Empty if there is nothing to say. */
export function renderStepResults(
  steps: readonly ResultWithOrigin[],
  paint: Paint,
  { unchanged = false }: ResultOptions = {},
): string {
  const shown = steps.filter(
    ({ state, warning }) => unchanged || state !== "unchanged" || warning !== undefined,
  );
  return renderEntries(
    shown.map((step) => entryOf(step, paint)),
    paint,
  ).join("\n");
}

/** What is not as declared after the last stage. Empty if there is nothing. */
export function renderDrift(drift: readonly Drift[], paint: Paint): string {
  if (drift.length === 0) return "";
  const entries = drift.map(({ name, origin, reason }) => ({
    name,
    origin,
    mark: DRIFTED,
    details: [plainLine(reason)],
  }));
  return [paint("yellow", `${DRIFT_HEADING}:`), ...renderEntries(entries, paint)].join("\n");
}

/** Such as `3 changed, 1 failed`. */
export function summarizeResults(
  steps: readonly Pick<StepResult, "state">[],
  drift: readonly Drift[] = [],
): string {
  const counts = STEP_STATES.map(
    (state) => [steps.filter((step) => step.state === state).length, state] as const,
  );
  return tally([...counts, [drift.length, "not as declared"]]) || "no changes";
}

function entryOf(step: ResultWithOrigin, paint: Paint): Entry {
  const { name, origin, state, reason, warning, durationMs, changes } = step;
  const mark = state === "changed" ? markOfChanges(changes) : MARKS[state];
  const notes = [state !== "changed" && state, durationMs >= SECOND && formatDuration(durationMs)];
  const details = [
    ...(state === "changed" ? renderChanges(changes, paint) : []),
    ...renderDiff(step.diff, paint),
    ...renderOutput(step, paint),
    ...(step.patch ? [`node patch: ${plainLine(JSON.stringify(step.patch))}`] : []),
    ...(reason === undefined ? [] : [paint(mark.colour, plainLine(reason))]),
    ...(warning === undefined ? [] : [paint("yellow", `warning: ${plainLine(warning)}`)]),
  ];
  return { name, origin, mark, details, note: notes.filter(Boolean).join(", ") || undefined };
}

function renderOutput({ output, state }: StepResult, paint: Paint): string[] {
  if (output.trim() === "") return [];
  const lines = output.trimEnd().split("\n");
  const kept = lines.slice(-(state === "changed" ? OUTPUT_LINES.succeeded : OUTPUT_LINES.failed));
  const earlier =
    kept.length < lines.length
      ? [paint("dim", `│ (${counted(lines.length - kept.length, "earlier line")})`)]
      : [];
  return [...earlier, ...kept.map((line) => `${paint("dim", "│")} ${outputLine(line)}`)];
}

/** A progress bar redraws its line after a carriage return; only its last state is worth showing. */
export function outputLine(line: string): string {
  return plain(line.split("\r").findLast((part) => part !== "") ?? "");
}
