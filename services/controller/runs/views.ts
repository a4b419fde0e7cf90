import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { Commit } from "../../../shared/protocol/api/revisions.ts";
import type { RunSummary, RunView, StepView } from "../../../shared/protocol/api/runs.ts";
import type { Diagnostic } from "../../../shared/protocol/diagnostic.ts";
import type { Plan, Stage } from "../../../shared/protocol/plan.ts";
import { isFinal, leftBehindOf, type Run } from "../../../shared/protocol/run.ts";
import { skippedStep } from "../../../shared/protocol/stage-progress.ts";
import type { StepResult } from "../../../shared/protocol/step-result.ts";
import { type Drift, driftBeyond } from "../../../shared/protocol/verification.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import { readLeftBehind } from "../../../shared/store/records/pruning.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Store } from "../../../shared/store/store.ts";
import { readCommits } from "./commits.ts";
import { readPlan } from "./reading.ts";

export interface RunReader {
  readonly store: Store;
  readonly runHistory: RunHistory;
  readonly content: ContentStore;
}

export async function summarizeRuns(store: Store, runs: readonly Run[]): Promise<RunSummary[]> {
  const commitOf = await readCommits(store, runs);
  return runs.map((run) => summaryOf(run, commitOf(run)));
}

export async function summarizeRun(store: Store, run: Run): Promise<RunSummary> {
  return summaryOf(run, (await readCommits(store, [run]))(run));
}

function summaryOf(run: Run, commit: Commit | undefined): RunSummary {
  return {
    id: run.id,
    node: run.node,
    state: run.state,
    kind: run.task.kind,
    environment: run.environment,
    by: run.by,
    revision: run.revision ?? null,
    commit: commit ?? null,
    rollout: run.rollout ?? null,
    schedule: run.schedule ?? null,
    reason: run.reason ?? null,
    queuedAt: timestamp(run.queuedAt),
    startedAt: run.startedAt === undefined ? null : timestamp(run.startedAt),
    endedAt: isFinal(run.state) ? timestamp(run.enteredAt) : null,
    tally: run.tally,
    verification: run.verification?.kind ?? null,
  };
}

export async function viewRun({ store, runHistory, content }: RunReader, run: Run): Promise<RunView> {
  const wasApplied = run.state === "applying" || run.spentMs.applying !== undefined;
  const diagnosticsPart = run.evaluation?.kind === "needs-probes" ? undefined : run.evaluation?.diagnostics;
  const [plan, reported, drift, leftBehind, diagnostics] = await Promise.all([
    wasApplied ? readPlan(content, run) : undefined,
    wasApplied ? runHistory.results(run.id) : [],
    run.verification?.kind === "drifted" ? readPart<Drift[]>(content, run.node, run.verification.drift) : [],
    readLeftBehind(content, run.node, isFinal(run.state) ? leftBehindOf(run)?.part : undefined),
    diagnosticsPart === undefined ? [] : readPart<Diagnostic[]>(content, run.node, diagnosticsPart),
  ]);
  const steps = plan ? stepsOf(run, plan, reported) : [];
  return {
    ...(await summarizeRun(store, run)),
    steps,
    drift: driftBeyond(steps, drift),
    leftBehind,
    diagnostics,
  };
}

function stepsOf(run: Run, plan: Plan, reported: readonly StepResult[][]): StepView[] {
  return plan.stages.flatMap((stage, index) => {
    const results = new Map(
      (reported[index] ?? unreported(run, stage, index)).map((result) => [result.name, result]),
    );
    return stage.steps.flatMap(({ name, origin }) => {
      const result = results.get(name);
      return result ? [{ ...result, stage: index + 1, origin }] : [];
    });
  });
}

/** The results to show for a stage that was never reported. */
function unreported(run: Run, { steps }: Stage, index: number): StepResult[] {
  if (!isFinal(run.state)) return [];
  const wasSent = run.state === "interrupted" && index === run.stage;
  return steps.map((step) =>
    wasSent
      ? { ...skippedStep(step, "the agent did not report it"), state: "interrupted" }
      : skippedStep(step, "the run ended before its stage"),
  );
}
