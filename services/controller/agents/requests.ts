import type { DiffRequest, ObserveRequest, StageRequest } from "../../../shared/protocol/agent-protocol.ts";
import { stepsToDiff } from "../../../shared/protocol/node-diffs.ts";
import type { Step } from "../../../shared/protocol/plan.ts";
import type { ProbeKey } from "../../../shared/protocol/probe.ts";
import { type PartId, plannedOf, type Run } from "../../../shared/protocol/run.ts";
import { fixedPlanOf } from "../../../shared/protocol/run-kinds.ts";
import { selectSteps, type StageSelection } from "../../../shared/protocol/stage-progress.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import type { RunWithNode } from "../../../shared/store/live-runs.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import { awaitedBy } from "../runs/machine.ts";
import { readPlan } from "../runs/reading.ts";
import type { RunReader } from "../runs/views.ts";
import type { SecretStores } from "../secrets/editing.ts";
import { secretsForObserving, secretsForStage } from "../secrets/run-secrets.ts";
import { withSafeDiffs } from "./old-agent-diffs.ts";

/** Names what a run waits for. Every controller derives the same key, so an agent knows a repeated request. */
export function requestKey(run: Run): string {
  const awaited = awaitedBy(run);
  const subject = awaited === "stage" ? `${planIdOf(run)}/${run.stage}` : `${run.probes?.part}/${run.round}`;
  return `${run.id}/${awaited}/${subject}`;
}

export async function observeRequest(
  deps: RunReader & SecretStores,
  { run, node }: RunWithNode,
  lastSent: PartId | undefined,
): Promise<ObserveRequest> {
  const [probes, secrets] = await Promise.all([
    probesToSend(deps.content, run, lastSent),
    secretsForObserving(deps, run),
  ]);
  return {
    type: "observe",
    key: requestKey(run),
    run: run.id,
    probes,
    stored: node.snapshot?.observations,
    storedLedger: node.snapshot?.ledger,
    secrets,
  };
}

async function probesToSend(
  content: ContentStore,
  run: Run,
  lastSent: PartId | undefined,
): Promise<ProbeKey[] | undefined> {
  if (run.probes === undefined) return [];
  return run.probes.part === lastSent ? undefined : readPart<ProbeKey[]>(content, run.node, run.probes.part);
}

export async function diffRequest(deps: RunReader & SecretStores, run: Run): Promise<DiffRequest> {
  const [steps, secrets] = await Promise.all([
    diffedSteps(deps.content, run),
    secretsForObserving(deps, run),
  ]);
  return { type: "diff", key: requestKey(run), run: run.id, steps, secrets };
}

export async function diffedSteps(content: ContentStore, run: Run): Promise<Step[]> {
  const plan = await readPlan(content, run);
  return plan ? stepsToDiff(plan) : [];
}

export async function stageRequest(
  deps: RunReader & SecretStores,
  { run, node }: RunWithNode,
): Promise<StageRequest> {
  const [{ runnable: steps, amendments }, secrets] = await Promise.all([
    selectStage(deps, run),
    secretsForStage(deps, run),
  ]);
  const order = {
    run: run.id,
    plan: planIdOf(run),
    index: run.stage,
    steps,
    amendments,
    secrets,
    diff: true,
  };
  const isFirstRelease = node.snapshot?.capabilities === undefined;
  return {
    type: "stage",
    key: requestKey(run),
    run: run.id,
    order: isFirstRelease ? await withSafeDiffs(deps, run, order) : order,
    delayMs: run.stage > 0 ? (fixedPlanOf(run)?.pauseMs ?? 0) : 0,
    cancelled: run.cancelling !== undefined,
  };
}

export async function selectStage({ content, runHistory }: RunReader, run: Run): Promise<StageSelection> {
  const { failed, skipped, interrupted } = run.tally;
  const [plan, earlier] = await Promise.all([
    readPlan(content, run),
    (failed ?? skipped ?? interrupted) ? runHistory.results(run.id) : [],
  ]);
  if (plan === undefined) throw new Error(`Run ${run.id} is applying without a plan.`);
  return selectSteps(plan, run.stage, earlier.flat(), run.task.allowReboot ?? false);
}

function planIdOf(run: Run): string {
  return plannedOf(run)?.plan ?? run.task.kind;
}
