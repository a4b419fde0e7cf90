import type { RolloutPhase } from "../../../../shared/protocol/api/rollouts.ts";
import type { Hash } from "../../../../shared/protocol/hash.ts";
import { type FinalRunState, isSuccess } from "../../../../shared/protocol/run.ts";
import type {
  Member,
  MemberResult,
  MemberWork,
  Rollout,
  Wave,
} from "../../../../shared/store/records/rollouts.ts";
import { hookNodesFor, type PhaseRun, phaseRunsOf } from "./phase-runs.ts";
import { hasFailed } from "./state.ts";

// The phases of a member in a wave: check → before → converge → health → after. Those not asked for are skipped.
// `check` is a dry run. It decides whether the node is drained, since the preview may be stale by now.

/** How a run that the rollout waited for has ended. */
export interface RunEnd {
  readonly index: number;
  readonly run: string;
  readonly state: FinalRunState;
  /** `refused`: it could not even be queued, so there is no such run. */
  readonly reached: "refused" | "queued" | "started";
  readonly reason?: string;
  readonly previousRevision?: Hash;
}

const FAILURE_PREFIXES: Readonly<Record<RolloutPhase, string>> = {
  check: "",
  before: "The before hook did not succeed. ",
  converge: "",
  health: "The health check did not pass. ",
  after: "The after hook did not succeed. ",
};

export function admit(rollout: Rollout, member: Member, wave: Wave): Member {
  const hasHooks = (rollout.options.before ?? rollout.options.after) !== undefined;
  const admitted = { ...member, attempt: member.attempt + 1, wave };
  return enter(rollout, admitted, hasHooks && member.drained !== "surely" ? "check" : "converge");
}

/** Marks the member's runs to be cancelled, as its rollout has stopped. A run that has started is left to finish. */
export function withdraw(rollout: Rollout, member: Member): Member {
  const { work } = member;
  if (work === undefined || work.withdrawn || work.phase === "after") return member;
  if (work.phase === "health" && !skipsHealth(rollout)) return member;
  return { ...member, work: { ...work, withdrawn: true } };
}

/** A late or repeated end returns the same member. */
export function applyRunEnd(rollout: Rollout, member: Member, end: RunEnd): Member {
  const phaseRun = phaseRunsOf(rollout, end.index, member).find(({ run }) => run === end.run);
  if (phaseRun === undefined || member.work === undefined) return member;
  const work = { ...member.work, waiting: member.work.waiting.filter((slot) => slot !== phaseRun.slot) };
  const updated = withRunResult(withRunEffects(member, phaseRun, end), phaseRun, end);
  return work.waiting.length > 0 ? { ...updated, work } : afterPhase(rollout, updated, work, end);
}

/** Records what a run may have done to the node, however it ended. */
function withRunEffects(member: Member, { phase }: PhaseRun, end: RunEnd): Member {
  if (end.reached !== "started") return member;
  if (phase === "before") return { ...member, drained: "perhaps" };
  if (phase !== "converge") return member;
  if (member.rollback) return isSuccess(end.state) ? { ...member, rollback: "done" } : member;
  return {
    ...member,
    touched: true,
    earlier: member.touched ? member.earlier : (end.previousRevision ?? member.earlier),
    exercised: end.state === "unchanged" ? member.exercised : true,
  };
}

function withRunResult(member: Member, phaseRun: PhaseRun, end: RunEnd): Member {
  const { state, reached } = end;
  const run = reached === "refused" ? undefined : end.run;
  if (isSuccess(state)) {
    if (phaseRun.phase !== "converge") return member;
    const trouble = member.rollback ? member.trouble : undefined;
    return { ...member, result: { verdict: "passed", state, run }, trouble };
  }
  if (hasFailed(member)) return member;
  if (phaseRun.withdrawn && phaseRun.phase === "health" && state !== "failed")
    return withoutHealthCheck(member);
  if (phaseRun.withdrawn && reached !== "started") return member;

  const where = phaseRun.node === member.name ? "" : `On ${phaseRun.node}: `;
  const reason = `${FAILURE_PREFIXES[phaseRun.phase]}${where}${end.reason ?? `Its run ended as ${state}.`}`;
  const result: MemberResult = wasMissed(member, phaseRun, end)
    ? { verdict: "missed", state, run }
    : { verdict: "failed", state: state === "interrupted" ? state : "failed", run };
  return { ...member, result, trouble: { reason, run } };
}

/** An absent node counts as missed only while nothing has been done to it. After that, its absence is a failure. */
function wasMissed(member: Member, { node, phase }: PhaseRun, { state, reached }: RunEnd): boolean {
  if (member.drained || node !== member.name || phase === "health" || phase === "after") return false;
  return state === "unreachable" || reached !== "started";
}

function afterPhase(rollout: Rollout, member: Member, { phase, withdrawn }: MemberWork, end: RunEnd): Member {
  if (member.result !== undefined && member.result.verdict !== "passed") {
    // An after hook that failed may have got halfway.
    return finish(phase === "after" ? { ...member, drained: "perhaps" } : member);
  }
  switch (phase) {
    case "check":
      if (withdrawn) return finish(member);
      return end.state === "changed" ? drain(rollout, member) : enter(rollout, member, "converge");
    case "before":
      return withdrawn ? returnToPending(rollout, member) : convergeDrained(rollout, member);
    case "converge":
      return member.result === undefined ? returnToPending(rollout, member) : checkHealth(rollout, member);
    case "health":
      return isSuccess(end.state) ? undrain(rollout, member) : finish(member);
    case "after":
      return finish({ ...member, drained: undefined });
  }
}

function drain(rollout: Rollout, member: Member): Member {
  return rollout.options.before === undefined
    ? convergeDrained(rollout, member)
    : enter(rollout, member, "before");
}

function convergeDrained(rollout: Rollout, member: Member): Member {
  return enter(rollout, { ...member, drained: "surely" }, "converge");
}

/** A node that was drained for nothing is put back into service first. */
function returnToPending(rollout: Rollout, member: Member): Member {
  const isUntouched = !member.touched && !member.failedEarlier && rollout.options.before !== undefined;
  return isUntouched ? undrain(rollout, member) : finish(member);
}

function checkHealth(rollout: Rollout, member: Member): Member {
  const { health, bakeMs } = rollout.options;
  // The check may be one that only the new revision passes, so in a rollback it only guards the after hook.
  const isWanted = member.rollback ? member.drained && health !== undefined : health !== undefined || bakeMs;
  if (!isWanted) return undrain(rollout, member);
  return skipsHealth(rollout) ? finish(withoutHealthCheck(member)) : enter(rollout, member, "health");
}

/** A revision that is being rolled back or was aborted needs no bake. */
function skipsHealth({ state, rollback, options }: Rollout): boolean {
  return rollback === "settling" || (state === "aborted" && (options.bakeMs ?? 0) > 0);
}

function withoutHealthCheck(member: Member): Member {
  return { ...member, trouble: { reason: "The rollout was stopped before its health check had passed." } };
}

function undrain(rollout: Rollout, member: Member): Member {
  if (member.drained && rollout.options.after !== undefined) return enter(rollout, member, "after");
  return finish({ ...member, drained: undefined });
}

function enter(rollout: Rollout, member: Member, phase: RolloutPhase): Member {
  const waiting = hookNodesFor(rollout, phase)?.map((_, slot) => slot) ?? [0];
  return { ...member, work: { phase, waiting } };
}

function finish(member: Member): Member {
  return { ...member, work: undefined };
}
