import type { RunSummary, RunView } from "../../../shared/protocol/api/runs.ts";
import { describeCommit } from "../../../shared/protocol/commit.ts";
import { formatDuration } from "../../../shared/protocol/duration.ts";
import { isFinal, isSuccess, type RunState } from "../../../shared/protocol/run.ts";
import { RUN_KINDS } from "../../../shared/protocol/run-kinds.ts";
import { UNVERIFIED } from "../../../shared/protocol/verification.ts";
import { renderDiagnostics } from "../language/diagnostics.ts";
import { renderLeftBehind } from "../render/left-behind.ts";
import { renderPlan, type ShownPlan } from "../render/plan.ts";
import { renderDrift, renderStepResults, summarizeResults } from "../render/results.ts";
import { commitCell } from "../revisions/render.ts";
import { type Colour, type Paint, plainLine, table, toSeconds } from "../support/output.ts";

export function colourOfState(state: RunState): Colour {
  if (!isFinal(state)) return "cyan";
  if (isSuccess(state)) return "green";
  return state === "failed" || state === "interrupted" ? "red" : "yellow";
}

/** Such as `web-1: changed (3 changed) in 1.2s, run k3…`. */
export function runHeadline(run: RunView, paint: Paint): string {
  const word = !RUN_KINDS[run.kind].executesPlan && run.state === "changed" ? "would change" : run.state;
  const steps = run.steps.length > 0 ? ` (${summarizeResults(run.steps, run.drift)})` : "";
  const took = durationOf(run);
  return `${paint("bold", run.node)}: ${paint(colourOfState(run.state), word)}${steps}${took ? ` in ${took}` : ""}, run ${run.id}`;
}

/** What a run did, or with a plan what it would do, and why it did not succeed. Empty if there is nothing to say. */
export function runDetails(
  run: RunView,
  plan: ShownPlan | undefined,
  paint: Paint,
  unchanged = false,
): string {
  const isExplained =
    run.diagnostics.some(({ severity }) => severity === "error") ||
    (run.state === "failed" && run.tally.failed);
  return [
    run.diagnostics.length > 0 && renderDiagnostics(run.diagnostics, paint),
    plan ? renderPlan(plan, paint) : renderStepResults(run.steps, paint, { unchanged }),
    renderDrift(run.drift, paint),
    !plan && renderLeftBehind(run.leftBehind ?? [], paint, `'mosa node status ${run.node}' lists all`),
    run.verification === "missed" && paint("yellow", UNVERIFIED),
    run.reason !== null && !isExplained && paint(colourOfState(run.state), plainLine(run.reason)),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function runProperties(run: RunView): string {
  const properties = {
    kind: run.kind,
    "queued by": run.by,
    rollout: run.rollout,
    schedule: run.schedule,
    environment: run.environment,
    revision: run.revision,
    commit: run.commit ? describeCommit(run.commit) : null,
    queued: run.queuedAt,
    started: run.startedAt,
    ended: run.endedAt,
  };
  return table(
    Object.entries(properties).flatMap(([name, value]) => (value === null ? [] : [[`  ${name}`, value]])),
  );
}

export function runTable(runs: readonly RunSummary[]): string {
  return table([
    ["RUN", "NODE", "KIND", "STATE", "CHANGED", "QUEUED", "TOOK", "BY", "COMMIT"],
    ...runs.map((run) => [
      run.id,
      run.node,
      run.kind,
      run.state,
      String(run.tally.changed ?? 0),
      toSeconds(run.queuedAt),
      durationOf(run) ?? "-",
      run.by,
      commitCell(run.commit),
    ]),
  ]);
}

function durationOf({ startedAt, endedAt }: RunSummary): string | undefined {
  return startedAt && endedAt ? formatDuration(Date.parse(endedAt) - Date.parse(startedAt)) : undefined;
}
