import { formatDuration } from "../../../shared/protocol/duration.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import {
  isFinal,
  type PartId,
  plannedOf,
  type ProbeSet,
  type PruningParts,
  type Run,
  type RunRequest,
  type RunState,
  type SnapshotParts,
} from "../../../shared/protocol/run.ts";
import { fixedPlanOf, kindOf } from "../../../shared/protocol/run-kinds.ts";
import type { Facts } from "../../../shared/protocol/snapshot.ts";
import { finalStateOf } from "../../../shared/protocol/stage-progress.ts";
import type { StepResult } from "../../../shared/protocol/step-result.ts";
import type { NodeRecord } from "../../../shared/store/records/nodes.ts";
import { refusalOfRemovals } from "./held-removals.ts";

// A run as a pure state machine. Late and repeated events return the same run. Effects are not queued,
// where a crash could lose them, but follow from the state: see `awaitedBy`.

/** What a run fixes as it starts, and works from until it ends. */
export interface RunPins extends PruningParts {
  readonly environment: string;
  readonly configuration: PartId;
  readonly revision?: Hash;
  readonly previousRevision?: Hash;
  readonly probes?: ProbeSet;
  readonly holdsRemovals?: true;
}

export type RunEvent =
  | ({ readonly kind: "started"; readonly pins: RunPins } & Pick<NodeRecord, "moves" | "departures">)
  | { readonly kind: "observed"; readonly snapshot: SnapshotParts; readonly facts: Facts }
  | { readonly kind: "evaluated" }
  | { readonly kind: "reported"; readonly results: readonly StepResult[] }
  | { readonly kind: "diffed"; readonly diffs: PartId }
  | { readonly kind: "faulted"; readonly reason: string }
  | { readonly kind: "cancelled"; readonly reason: string }
  /** It ends now, without waiting for its agent. */
  | { readonly kind: "abandoned"; readonly reason: string }
  /** Its agent has been away for longer than a run waits. */
  | { readonly kind: "agent-absent" }
  | { readonly kind: "tick" };

export type RunAwaits = "start" | "observation" | "worker" | "evaluation" | "diffs" | "stage" | "nothing";

// Facts are kept from the first round, so two are enough unless an agent leaves probes unanswered.
const MAX_ROUNDS = 4;

export function newRun(request: RunRequest, environment: string, now: number): Run {
  const progress = { fence: 0, round: 0, stage: 0, tally: {}, spentMs: {} };
  return { ...request, ...progress, state: "queued", environment, queuedAt: now, enteredAt: now };
}

/** What the run waits for. After `worker` has stored an evaluation or a verification, it waits for a controller to act on that. */
export function awaitedBy(run: Run): RunAwaits {
  switch (run.state) {
    case "queued":
      return "start";
    case "observing":
      return plannedOf(run) ? "diffs" : "observation";
    case "evaluating":
      return run.evaluation === undefined ? "worker" : "evaluation";
    case "applying":
      if (run.stage < stageCount(run)) return "stage";
      if (run.finalSnapshot === undefined) return "observation";
      return run.verification === undefined ? "worker" : "evaluation";
    default:
      return "nothing";
  }
}

/** A run that has not started has none. */
export function deadlineOf({ startedAt, timeoutMs }: Run): number {
  return startedAt === undefined ? Infinity : startedAt + timeoutMs;
}

export function advance(run: Run, event: RunEvent, now: number): Run {
  if (isFinal(run.state)) return run;
  const awaited = awaitedBy(run);
  switch (event.kind) {
    case "started":
      return awaited === "start" ? start(run, event.pins, now) : run;
    case "observed":
      if (awaited !== "observation") return run;
      if (run.state !== "applying") return { ...enter(run, "evaluating", now), snapshot: event.snapshot };
      return plannedOf(run)?.isVerifiable ? { ...run, finalSnapshot: event.snapshot } : conclude(run, now);
    case "evaluated":
      if (awaited !== "evaluation") return run;
      return run.state === "applying" ? conclude(run, now) : followEvaluation(run, now);
    case "reported":
      return awaited === "stage" ? followReport(run, event.results, now) : run;
    case "diffed":
      if (awaited !== "diffs" || run.snapshot === undefined) return run;
      return end({ ...run, snapshot: { ...run.snapshot, diffs: event.diffs } }, "changed", now);
    case "faulted":
      return endEarly(run, "failed", event.reason, now);
    case "cancelled":
      if (awaited !== "stage") return endEarly(run, "cancelled", event.reason, now);
      return run.cancelling === undefined ? { ...run, cancelling: event.reason } : run;
    case "abandoned":
      return endEarly(run, "cancelled", event.reason, now);
    case "agent-absent":
      // An agent that was sent a stage may still be executing it, and will report on its return.
      if (awaited === "stage" && run.cancelling === undefined) return run;
      return endEarly(run, "unreachable", "Its agent is not connected.", now);
    case "tick":
      if (now < deadlineOf(run)) return run;
      return endEarly(run, "failed", describeOverdue(run), now);
  }
}

function start(run: Run, pins: RunPins, now: number): Run {
  const started = { ...run, ...pins, startedAt: now };
  if (!kindOf(run).evaluatesPolicy) return enter(started, "applying", now);
  if (pins.revision === undefined) return end(started, "failed", now, "The node has no assigned revision.");
  return { ...enter(started, "observing", now), round: 1 };
}

function followEvaluation(run: Run, now: number): Run {
  const { evaluation } = run;
  switch (evaluation?.kind) {
    case undefined:
      return run;
    case "rejected":
      return end(run, "failed", now, evaluation.reason);
    case "needs-probes":
      if (run.round >= MAX_ROUNDS)
        return end(run, "failed", now, "Its agent keeps leaving probes unanswered.");
      return {
        ...enter(run, "observing", now),
        round: run.round + 1,
        probes: evaluation.probes,
        evaluation: undefined,
      };
    case "planned": {
      if (evaluation.steps === 0 && !evaluation.amendsLedger) return end(run, "unchanged", now);
      if (evaluation.needsDiffs) return enter(run, "observing", now);
      if (!kindOf(run).executesPlan) return end(run, "changed", now);
      const refusal = refusalOfRemovals(run, evaluation);
      if (refusal !== undefined) return end(run, "failed", now, refusal);
      return { ...enter(run, "applying", now), probes: evaluation.probes };
    }
  }
}

function followReport(run: Run, results: readonly StepResult[], now: number): Run {
  const tally = { ...run.tally };
  for (const { state } of results) tally[state] = (tally[state] ?? 0) + 1;
  const failure = results.find(({ state }) => state === "failed" || state === "interrupted");
  const reason = run.reason ?? (failure && describeFailure(failure));
  const next = { ...run, stage: run.stage + 1, tally, reason };

  if (run.cancelling !== undefined) return end(next, "cancelled", now, run.cancelling);
  const { endsAtFirstFailure, evaluatesPolicy } = kindOf(run);
  if (failure && endsAtFirstFailure) return conclude(next, now);
  if (next.stage !== stageCount(run)) return next;
  const executedAnything = tally.changed ?? tally.failed ?? tally.interrupted;
  const isStale = executedAnything ?? plannedOf(run)?.amendsLedger;
  return evaluatesPolicy && isStale ? { ...next, round: run.round + 1 } : conclude(next, now);
}

/** The final state depends on whether the node may have been touched. */
function endEarly(
  run: Run,
  untouched: "failed" | "cancelled" | "unreachable",
  reason: string,
  now: number,
): Run {
  // A dry run has its result before its diffs.
  if (awaitedBy(run) === "diffs" && untouched !== "cancelled")
    return end(run, "changed", now, `It has no diffs. ${reason}`);
  if (run.state !== "applying") return end(run, untouched, now, reason);
  if (awaitedBy(run) === "stage") return end(run, "interrupted", now, reason);
  return conclude({ ...run, verification: run.verification ?? { kind: "missed", reason } }, now);
}

function conclude(run: Run, now: number): Run {
  const state = finalStateOf((ending) => Boolean(run.tally[ending]));
  return end(run, state, now, run.reason);
}

function end(run: Run, state: RunState, now: number, reason?: string): Run {
  return { ...enter(run, state, now), reason, cancelling: undefined, finalSnapshot: undefined };
}

function enter(run: Run, state: RunState, now: number): Run {
  if (isFinal(run.state)) return run;
  const spent = (run.spentMs[run.state] ?? 0) + Math.max(0, now - run.enteredAt);
  return { ...run, state, enteredAt: now, spentMs: { ...run.spentMs, [run.state]: spent } };
}

function stageCount(run: Run): number {
  return (fixedPlanOf(run) ?? plannedOf(run))?.stages ?? 0;
}

function describeFailure({ name, state, reason }: StepResult): string {
  const text = `Step '${name}' ${state === "failed" ? "failed" : "was interrupted"}${reason ? `: ${reason}` : "."}`;
  return text.length > 500 ? `${text.slice(0, 499)}…` : text;
}

function describeOverdue(run: Run): string {
  const hint = awaitedBy(run) === "worker" ? " No worker evaluated it." : "";
  return `It passed its deadline of ${formatDuration(run.timeoutMs)} while ${run.state}.${hint}`;
}
