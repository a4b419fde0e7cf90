import { formatDuration } from "../../../shared/protocol/duration.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import {
  isFinal,
  type PartId,
  plannedOf,
  type ProbeSet,
  type Run,
  type RunRequest,
  type RunState,
  type SnapshotParts,
} from "../../../shared/protocol/run.ts";
import type { Facts } from "../../../shared/protocol/snapshot.ts";
import { verdictOf } from "../../../shared/protocol/stage-progress.ts";
import type { StepResult } from "../../../shared/protocol/step-result.ts";

// A run as a pure state machine. Late and repeated events give back the same run. Effects are not queued,
// where a crash could lose them, but follow from the state: see `awaitedBy`.

export interface Pins {
  readonly environment: string;
  readonly configuration: PartId;
  readonly revision?: Hash;
  readonly previousRevision?: Hash;
  readonly probes?: ProbeSet;
}

export type RunEvent =
  | { readonly kind: "started"; readonly pins: Pins }
  | { readonly kind: "observed"; readonly snapshot: SnapshotParts; readonly facts: Facts }
  | { readonly kind: "evaluated" }
  | { readonly kind: "reported"; readonly results: readonly StepResult[] }
  | { readonly kind: "faulted"; readonly reason: string }
  | { readonly kind: "cancelled"; readonly reason: string }
  /** It ends now, without waiting for its agent. */
  | { readonly kind: "abandoned"; readonly reason: string }
  /** Its agent has been away for longer than a run waits. */
  | { readonly kind: "deserted" }
  | { readonly kind: "tick" };

export type Awaited = "start" | "observation" | "worker" | "verdict" | "stage" | "nothing";

// Facts are kept from the first round, so two are enough unless an agent leaves probes unanswered.
const MAX_ROUNDS = 4;

export function newRun(request: RunRequest, environment: string, now: number): Run {
  const progress = { fence: 0, round: 0, stage: 0, tally: {}, spentMs: {} };
  return { ...request, ...progress, state: "queued", environment, queuedAt: now, enteredAt: now };
}

/** What has to happen for the run to move on. */
export function awaitedBy(run: Run): Awaited {
  switch (run.state) {
    case "queued":
      return "start";
    case "observing":
      return "observation";
    case "evaluating":
      return run.evaluation === undefined ? "worker" : "verdict";
    case "applying":
      return run.stage < stageCount(run) ? "stage" : "observation";
    default:
      return "nothing";
  }
}

export function advance(run: Run, event: RunEvent, now: number): Run {
  if (isFinal(run.state)) return run;
  const awaited = awaitedBy(run);
  switch (event.kind) {
    case "started":
      return awaited === "start" ? start(run, event.pins, now) : run;
    case "observed":
      if (awaited !== "observation") return run;
      // The look after the last stage is for the node's record; the run keeps the snapshot that it planned from.
      if (run.state === "applying") return conclude(run, now);
      return { ...enter(run, "evaluating", now), snapshot: event.snapshot };
    case "evaluated":
      return awaited === "verdict" ? followEvaluation(run, now) : run;
    case "reported":
      return awaited === "stage" ? followReport(run, event.results, now) : run;
    case "faulted":
      return giveUp(run, "failed", event.reason, now);
    case "cancelled":
      if (awaited !== "stage") return giveUp(run, "cancelled", event.reason, now);
      return run.cancelling === undefined ? { ...run, cancelling: event.reason } : run;
    case "abandoned":
      return giveUp(run, "cancelled", event.reason, now);
    case "deserted":
      // An agent that was sent a stage may still be executing it, and will report on its return.
      if (awaited === "stage" && run.cancelling === undefined) return run;
      return giveUp(run, "unreachable", "Its agent is not connected.", now);
    case "tick":
      if (run.startedAt === undefined || now < run.startedAt + run.timeoutMs) return run;
      return giveUp(run, "failed", overdue(run), now);
  }
}

function start(run: Run, pins: Pins, now: number): Run {
  const started = { ...run, ...pins, startedAt: now };
  if (run.task.kind === "command") return enter(started, "applying", now);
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
    case "planned":
      if (evaluation.steps === 0) return end(run, "unchanged", now);
      if (run.task.kind === "dry-run") return end(run, "changed", now);
      return { ...enter(run, "applying", now), probes: evaluation.probes };
  }
}

function followReport(run: Run, results: readonly StepResult[], now: number): Run {
  const tally = { ...run.tally };
  for (const { state } of results) tally[state] = (tally[state] ?? 0) + 1;
  const trouble = results.find(({ state }) => state === "failed" || state === "interrupted");
  const reason = run.reason ?? (trouble && describeTrouble(trouble));
  const next = { ...run, stage: run.stage + 1, tally, reason };

  if (run.cancelling !== undefined) return end(next, "cancelled", now, run.cancelling);
  const isLast = next.stage === stageCount(run);
  if (run.task.kind === "command") return trouble || isLast ? conclude(next, now) : next;
  if (!isLast) return next;
  const executedAnything = tally.changed ?? tally.failed ?? tally.interrupted;
  return executedAnything ? { ...next, round: run.round + 1 } : conclude(next, now);
}

/** Ends a run early. What that is called depends on whether the node may have been touched. */
function giveUp(
  run: Run,
  untouched: "failed" | "cancelled" | "unreachable",
  reason: string,
  now: number,
): Run {
  if (run.state !== "applying") return end(run, untouched, now, reason);
  return awaitedBy(run) === "stage" ? end(run, "interrupted", now, reason) : conclude(run, now);
}

function conclude(run: Run, now: number): Run {
  const state = verdictOf((ending) => Boolean(run.tally[ending]));
  return end(run, state, now, run.reason);
}

function end(run: Run, state: RunState, now: number, reason?: string): Run {
  return { ...enter(run, state, now), reason, cancelling: undefined };
}

function enter(run: Run, state: RunState, now: number): Run {
  if (isFinal(run.state)) return run;
  const spent = (run.spentMs[run.state] ?? 0) + Math.max(0, now - run.enteredAt);
  return { ...run, state, enteredAt: now, spentMs: { ...run.spentMs, [run.state]: spent } };
}

function stageCount(run: Run): number {
  return run.task.kind === "command" ? run.task.times : (plannedOf(run)?.stages ?? 0);
}

function describeTrouble({ name, state, reason }: StepResult): string {
  const text = `Step '${name}' ${state === "failed" ? "failed" : "was interrupted"}${reason ? `: ${reason}` : "."}`;
  return text.length > 500 ? `${text.slice(0, 499)}…` : text;
}

function overdue(run: Run): string {
  const hint = awaitedBy(run) === "worker" ? " No worker evaluated it." : "";
  return `It passed its deadline of ${formatDuration(run.timeoutMs)} while ${run.state}.${hint}`;
}
