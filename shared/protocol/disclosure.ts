import type { Plan, Step } from "./plan.ts";
import { shownChanges } from "./probe.ts";

/** What may be shown of a step. A sensitive one loses its input, its environment, and its guards, which repeat them. */
export function disclosedStep(step: Step): Step {
  if (!step.sensitive) return step;
  const changes = step.changes && shownChanges(step.changes, true);
  return { ...step, stdin: undefined, env: undefined, guards: undefined, changes };
}

export function disclosedPlan(plan: Plan): Plan {
  return { ...plan, stages: plan.stages.map(({ steps }) => ({ steps: steps.map(disclosedStep) })) };
}
