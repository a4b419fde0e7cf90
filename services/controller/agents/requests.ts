import type { ObserveRequest, StageRequest } from "../../../shared/protocol/agent-protocol.ts";
import type { Secrets } from "../../../shared/protocol/content.ts";
import type { ProbeKey } from "../../../shared/protocol/probe.ts";
import { type PartId, plannedOf, type Run } from "../../../shared/protocol/run.ts";
import { selectSteps, type StageSelection } from "../../../shared/protocol/stage-progress.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import { readResults } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Context } from "../context.ts";
import type { Standing } from "../runs/line.ts";
import { awaitedBy } from "../runs/machine.ts";
import { readPlan } from "../runs/plans.ts";
import { revealIfAllowed, revealSecrets, secretsForStage } from "../secrets/secrets.ts";

/** Names what a run waits for. Every controller derives the same key, so an agent knows a repeated request. */
export function requestKey(run: Run): string {
  const awaited = awaitedBy(run);
  const subject = awaited === "stage" ? `${planIdOf(run)}/${run.stage}` : `${run.probes?.part}/${run.round}`;
  return `${run.id}/${awaited}/${subject}`;
}

export async function observeRequest(
  context: Context,
  { run, node }: Standing,
  lastSent: PartId | undefined,
): Promise<ObserveRequest> {
  const [probes, secrets] = await Promise.all([
    probesToSend(context.store, run, lastSent),
    secretsToObserveWith(context, run),
  ]);
  return {
    type: "observe",
    key: requestKey(run),
    run: run.id,
    probes,
    stored: node.snapshot?.observations,
    secrets,
  };
}

async function probesToSend(
  store: Store,
  run: Run,
  lastSent: PartId | undefined,
): Promise<ProbeKey[] | undefined> {
  if (run.probes === undefined) return [];
  return run.probes.part === lastSent ? undefined : readPart<ProbeKey[]>(store, run.node, run.probes.part);
}

/**
 * The first round asks the last plan's probes, and a secret that those used may be gone by now. Only
 * an unchanged policy gets them at once; otherwise the evaluation asks again for those that it needs.
 */
async function secretsToObserveWith(context: Context, run: Run): Promise<Secrets> {
  const names = run.probes?.secrets ?? [];
  if (run.round > 1) return revealSecrets(context, run, names);
  if (run.revision !== run.previousRevision) return {};
  return revealIfAllowed(context, run, names);
}

export async function stageRequest(context: Context, run: Run): Promise<StageRequest> {
  const [{ runnable }, secrets] = await Promise.all([
    selectStage(context.store, run),
    secretsForStage(context, run),
  ]);
  return {
    type: "stage",
    key: requestKey(run),
    run: run.id,
    order: { run: run.id, plan: planIdOf(run), index: run.stage, steps: runnable, secrets, diff: true },
    delayMs: run.task.kind === "command" && run.stage > 0 ? run.task.pauseMs : 0,
    cancelled: run.cancelling !== undefined,
  };
}

export async function selectStage(store: Store, run: Run): Promise<StageSelection> {
  const { failed, skipped, interrupted } = run.tally;
  const [plan, earlier] = await Promise.all([
    readPlan(store, run),
    (failed ?? skipped ?? interrupted) ? readResults(store, run.id) : [],
  ]);
  if (plan === undefined) throw new Error(`Run ${run.id} is applying without a plan.`);
  return selectSteps(plan, run.stage, earlier.flat(), run.task.kind === "converge" && run.task.allowReboot);
}

function planIdOf(run: Run): string {
  return plannedOf(run)?.plan ?? run.task.kind;
}
