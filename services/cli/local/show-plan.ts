import { SensitiveContent } from "../../../shared/host/sensitive/sensitive-content.ts";
import { StateDirectory } from "../../../shared/host/state/directory.ts";
import type { Planned } from "../../../shared/pipeline/evaluation.ts";
import { isBlobReference, isSecretText, type Secrets } from "../../../shared/protocol/content.ts";
import { disclosedStep } from "../../../shared/protocol/disclosure.ts";
import type { Step } from "../../../shared/protocol/plan.ts";
import type { GraphFormat } from "../render/graph.ts";
import { type PlannedStep, renderPlan } from "../render/plan.ts";
import { painterFor, printJson, printResult } from "../support/output.ts";
import { type OutputOptions, signalChanges } from "./options.ts";
import { defaultStateDirectory } from "./session.ts";

export interface PlanOptions extends OutputOptions {
  readonly graph?: GraphFormat;
}

/** Prints a plan in the form that the flags ask for. A diff compares with this host's files. */
export async function showPlan(
  { plan, blobs }: Planned,
  options: PlanOptions,
  secrets: Secrets = {},
): Promise<void> {
  if (plan.stages.length > 0) signalChanges(options);
  if (options.graph)
    return printResult((await import("../render/graph.ts")).renderGraph(plan, options.graph));
  const show = options.diff
    ? await stepsWithDiffs({ plan, blobs }, secrets, options.state ?? defaultStateDirectory())
    : disclosedStep;
  const stages = [];
  for (const stage of plan.stages) {
    const steps: PlannedStep[] = [];
    for (const step of stage.steps) steps.push(await show(step));
    stages.push({ steps });
  }
  if (options.json) printJson({ ...plan, stages });
  else printResult(renderPlan({ ...plan, stages }, painterFor(process.stdout)));
}

async function stepsWithDiffs(
  { plan, blobs }: Planned,
  secrets: Secrets,
  stateDirectory: string,
): Promise<(step: Step) => Promise<PlannedStep>> {
  const { diffOfStep } = await import("../../../shared/host/diff.ts");
  const sensitive = new SensitiveContent(new StateDirectory(stateDirectory));
  sensitive.noteSteps(plan.stages.flatMap(({ steps }) => steps));
  const redactor = sensitive.redactor(secrets);
  return async (step) => {
    const { stdin } = step;
    const content = isBlobReference(stdin)
      ? blobs.get(stdin.$blob)
      : stdin === undefined || isSecretText(stdin)
        ? undefined
        : Buffer.from(stdin);
    const diff = await diffOfStep(step, content, { sensitive, redactor });
    return { ...disclosedStep(step), ...(diff !== undefined && { diff }) };
  };
}
