import type { RolloutPhase } from "../../../../shared/protocol/api/rollouts.ts";
import type { Hash } from "../../../../shared/protocol/hash.ts";
import { type FinalRunState, isSuccess } from "../../../../shared/protocol/run.ts";
import type { Member, Result, Rollout, Wave, Work } from "../../../../shared/store/records/rollouts.ts";
import { hookNodesFor, type Order, ordersOf } from "./orders.ts";
import { hasFailed } from "./state.ts";

// One node's way through its wave: check → before → converge → health → after, less what was not asked for.
// `check` is a dry run. It decides whether the node is drained, since the preview may be stale by now.

/** How an order ended. */
export interface Report {
  readonly index: number;
  readonly run: string;
  readonly state: FinalRunState;
  /** `refused`: it could not even be queued, so there is no such run. */
  readonly reached: "refused" | "queued" | "started";
  readonly reason?: string;
  readonly previousRevision?: Hash;
}

const TROUBLE_IN: Readonly<Record<RolloutPhase, string>> = {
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

/** Takes back what a stopped rollout no longer wants of a member. A run that has started is left to finish. */
export function withdraw(rollout: Rollout, member: Member): Member {
  const { work } = member;
  if (work === undefined || work.withdrawn || work.phase === "after") return member;
  if (work.phase === "health" && !skipsHealth(rollout)) return member;
  return { ...member, work: { ...work, withdrawn: true } };
}

/** A late or repeated report gives back the same member. */
export function follow(rollout: Rollout, member: Member, report: Report): Member {
  const order = ordersOf(rollout, report.index, member).find(({ run }) => run === report.run);
  if (order === undefined || member.work === undefined) return member;
  const work = { ...member.work, waiting: member.work.waiting.filter((place) => place !== order.place) };
  const noted = noteResult(noteTraces(member, order, report), order, report);
  return work.waiting.length > 0 ? { ...noted, work } : leave(rollout, noted, work, report);
}

/** What a run leaves on the node, however it ends. */
function noteTraces(member: Member, { phase }: Order, report: Report): Member {
  if (report.reached !== "started") return member;
  if (phase === "before") return { ...member, drained: "perhaps" };
  if (phase !== "converge") return member;
  if (member.rollback) return isSuccess(report.state) ? { ...member, rollback: "done" } : member;
  return {
    ...member,
    touched: true,
    earlier: member.touched ? member.earlier : (report.previousRevision ?? member.earlier),
    exercised: report.state === "unchanged" ? member.exercised : true,
  };
}

function noteResult(member: Member, order: Order, report: Report): Member {
  const { state, reached } = report;
  const run = reached === "refused" ? undefined : report.run;
  if (isSuccess(state)) {
    if (order.phase !== "converge") return member;
    const trouble = member.rollback ? member.trouble : undefined;
    return { ...member, result: { verdict: "passed", state, run }, trouble };
  }
  if (hasFailed(member)) return member;
  if (order.withdrawn && order.phase === "health" && state !== "failed") return unchecked(member);
  if (order.withdrawn && reached !== "started") return member;

  const where = order.node === member.name ? "" : `On ${order.node}: `;
  const reason = `${TROUBLE_IN[order.phase]}${where}${report.reason ?? `Its run ended as ${state}.`}`;
  const result: Result = wasMissed(member, order, report)
    ? { verdict: "missed", state, run }
    : { verdict: "failed", state: state === "interrupted" ? state : "failed", run };
  return { ...member, result, trouble: { reason, run } };
}

/** Being away is no failure until something has been done to the node. From then on, no answer is no pass. */
function wasMissed(member: Member, { node, phase }: Order, { state, reached }: Report): boolean {
  if (member.drained || node !== member.name || phase === "health" || phase === "after") return false;
  return state === "unreachable" || reached !== "started";
}

function leave(rollout: Rollout, member: Member, { phase, withdrawn }: Work, report: Report): Member {
  if (member.result !== undefined && member.result.verdict !== "passed") {
    // An after hook that failed may have got halfway.
    return rest(phase === "after" ? { ...member, drained: "perhaps" } : member);
  }
  switch (phase) {
    case "check":
      if (withdrawn) return rest(member);
      return report.state === "changed" ? drain(rollout, member) : enter(rollout, member, "converge");
    case "before":
      return withdrawn ? stepBack(rollout, member) : convergeDrained(rollout, member);
    case "converge":
      return member.result === undefined ? stepBack(rollout, member) : verify(rollout, member);
    case "health":
      return isSuccess(report.state) ? restore(rollout, member) : rest(member);
    case "after":
      return rest({ ...member, drained: undefined });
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

/** Back to pending. A node that was drained for nothing is put back into service first. */
function stepBack(rollout: Rollout, member: Member): Member {
  const isAsItWas = !member.touched && !member.ailing && rollout.options.before !== undefined;
  return isAsItWas ? restore(rollout, member) : rest(member);
}

function verify(rollout: Rollout, member: Member): Member {
  const { health, bakeMs } = rollout.options;
  // The check may be one that only the new revision passes, so in a rollback it only guards the after hook.
  const isWanted = member.rollback ? member.drained && health !== undefined : health !== undefined || bakeMs;
  if (!isWanted) return restore(rollout, member);
  return skipsHealth(rollout) ? rest(unchecked(member)) : enter(rollout, member, "health");
}

/** Nobody waits out the bake of a revision that has been given up. */
function skipsHealth({ state, rollback, options }: Rollout): boolean {
  return rollback === "settling" || (state === "aborted" && (options.bakeMs ?? 0) > 0);
}

function unchecked(member: Member): Member {
  return { ...member, trouble: { reason: "The rollout was stopped before its health check had passed." } };
}

function restore(rollout: Rollout, member: Member): Member {
  if (member.drained && rollout.options.after !== undefined) return enter(rollout, member, "after");
  return rest({ ...member, drained: undefined });
}

function enter(rollout: Rollout, member: Member, phase: RolloutPhase): Member {
  const waiting = hookNodesFor(rollout, phase)?.map((_, place) => place) ?? [0];
  return { ...member, work: { phase, waiting } };
}

function rest(member: Member): Member {
  return { ...member, work: undefined };
}
