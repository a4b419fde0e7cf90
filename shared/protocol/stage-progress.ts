import type { Plan, Step } from "./plan.ts";
import type { StepResult, StepState } from "./step-result.ts";

export interface StageSelection {
  readonly runnable: readonly Step[];
  readonly skipped: readonly StepResult[];
  readonly amendments: Plan["amendments"];
}

/** Splits a stage into the steps to execute and those that an earlier failure, or a forbidden reboot, rules out. */
export function selectSteps(
  plan: Plan,
  index: number,
  earlier: readonly StepResult[],
  allowReboot: boolean,
): StageSelection {
  const blockers = gateBlockers(plan, earlier);
  const runnable: Step[] = [];
  const skipped: StepResult[] = [];
  for (const step of plan.stages[index]?.steps ?? []) {
    const blocker = step.waitsAt?.map((gate) => blockers[gate]).find((name) => name !== undefined);
    if (blocker !== undefined)
      skipped.push(skippedStep(step, `it follows '${blocker}', which did not succeed`));
    else if (step.reboot && !allowReboot) skipped.push(forbiddenReboot(step, plan, earlier));
    else runnable.push(step);
  }
  return { runnable, skipped, amendments: index === 0 ? plan.amendments : undefined };
}

/** A plan that only amends the ledger takes a stage for that. */
export function stagesToExecute({ stages, amendments }: Plan): number {
  return Math.max(stages.length, amendments === undefined ? 0 : 1);
}

const REBOOT_PENDING = "a reboot is pending; it runs in a rollout or with --allow-reboot";

/** Why the steps of a run that was cancelled are interrupted or skipped. */
export const STOPPED = "the run was stopped";

/** A reboot that waits for a refresh is not pending if none of the steps that refresh it made a change. */
function forbiddenReboot(step: Step, plan: Plan, earlier: readonly StepResult[]): StepResult {
  const changed = new Set(earlier.filter(({ state }) => state === "changed").map(({ name }) => name));
  const refreshed = plan.stages.some(({ steps }) =>
    steps.some(({ name, refreshes }) => changed.has(name) && refreshes?.includes(step.name)),
  );
  if (step.when === "refresh" && !refreshed)
    return { name: step.name, state: "unchanged", exit: null, output: "", durationMs: 0 };
  return skippedStep(
    step,
    step.when === "recheck" ? REBOOT_PENDING.replace(" is ", " may be ") : REBOOT_PENDING,
  );
}

export function skippedStep({ name }: Step, reason: string): StepResult {
  return { name, state: "skipped", exit: null, output: "", durationMs: 0, reason };
}

/** The final state of a run that went through all its stages. */
export function finalStateOf(
  anyStepEnded: (state: StepState) => boolean,
): "unchanged" | "changed" | "failed" | "interrupted" {
  return (["interrupted", "failed", "changed"] as const).find(anyStepEnded) ?? "unchanged";
}

/** For each gate, a step that keeps it closed. */
function gateBlockers(plan: Plan, results: readonly StepResult[]): (string | undefined)[] {
  const unsuccessful = new Set(
    results.filter(({ state }) => state !== "changed" && state !== "unchanged").map(({ name }) => name),
  );
  if (unsuccessful.size === 0) return [];
  const blockers: (string | undefined)[] = [];
  for (const { steps, gates } of plan.gates) {
    blockers.push(
      steps.find((name) => unsuccessful.has(name)) ??
        gates.map((gate) => blockers[gate]).find((name) => name !== undefined),
    );
  }
  return blockers;
}
