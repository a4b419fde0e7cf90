import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { RunSummary, RunView, StepView } from "../../../shared/protocol/api/runs.ts";
import type { Diagnostic } from "../../../shared/protocol/diagnostic.ts";
import type { Plan, Stage } from "../../../shared/protocol/plan.ts";
import { isFinal, type Run } from "../../../shared/protocol/run.ts";
import { skippedStep } from "../../../shared/protocol/stage-progress.ts";
import type { StepResult } from "../../../shared/protocol/step-result.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import { readResults } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import { readPlan } from "./plans.ts";

export function summarize(run: Run): RunSummary {
  return {
    id: run.id,
    node: run.node,
    state: run.state,
    kind: run.task.kind,
    environment: run.environment,
    by: run.by,
    revision: run.revision ?? null,
    rollout: run.rollout ?? null,
    schedule: run.schedule ?? null,
    reason: run.reason ?? null,
    queuedAt: timestamp(run.queuedAt),
    startedAt: run.startedAt === undefined ? null : timestamp(run.startedAt),
    endedAt: isFinal(run.state) ? timestamp(run.enteredAt) : null,
    tally: run.tally,
  };
}

export async function viewRun(store: Store, run: Run): Promise<RunView> {
  const wasApplied = run.state === "applying" || run.spentMs.applying !== undefined;
  const diagnosticsPart = run.evaluation?.kind === "needs-probes" ? undefined : run.evaluation?.diagnostics;
  const [plan, reported, diagnostics] = await Promise.all([
    wasApplied ? readPlan(store, run) : undefined,
    wasApplied ? readResults(store, run.id) : [],
    diagnosticsPart === undefined ? [] : readPart<Diagnostic[]>(store, run.node, diagnosticsPart),
  ]);
  return { ...summarize(run), steps: plan ? stepsOf(run, plan, reported) : [], diagnostics };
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

/** What is known of a stage that the run ended without a report of. */
function unreported(run: Run, { steps }: Stage, index: number): StepResult[] {
  if (!isFinal(run.state)) return [];
  const wasSent = run.state === "interrupted" && index === run.stage;
  return steps.map((step) =>
    wasSent
      ? { ...skippedStep(step, "the agent did not report it"), state: "interrupted" }
      : skippedStep(step, "the run ended before its stage"),
  );
}
