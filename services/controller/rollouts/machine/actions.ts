import type { RolloutAction, RolloutState } from "../../../../shared/protocol/api/rollouts.ts";
import type { Member, Rollout } from "../../../../shared/store/records/rollouts.ts";
import { withdraw } from "./member.ts";
import { hasFailed, type RolloutWithMembers, takesPart, withRollout } from "./state.ts";

const ALLOWED_WHILE: Readonly<Record<RolloutAction, readonly RolloutState[]>> = {
  pause: ["running"],
  resume: ["paused", "halted"],
  abort: ["running", "paused", "halted"],
  retry: ["running", "paused", "halted", "done"],
  rollback: ["running", "paused", "halted", "done", "aborted"],
};

/** Why an operator cannot do this now, if they cannot. */
export function refusalOf(
  { rollout, members }: RolloutWithMembers,
  action: RolloutAction,
  prune = false,
): string | undefined {
  const { id, state } = rollout;
  if (state === "rolled_back" && prune)
    return rollout.takingBack && `The rollback of ${id} has taken back what it could already.`;
  const allowed = ALLOWED_WHILE[action];
  if (!allowed.includes(state)) {
    const states = allowed.join(", ").replace(/, (?=\w+$)/, " or ");
    return `Rollout ${id} is ${state.replace("_", " ")}, and '${action}' needs one that is ${states}.`;
  }
  if (action === "rollback" && state === "running" && rollout.rollback) {
    return `Rollout ${id} is rolling back already.`;
  }
  if (action === "retry" && !members.some(needsRetry(rollout, members))) {
    return `Rollout ${id} has no failed node to retry.`;
  }
  return undefined;
}

export function act(
  state: RolloutWithMembers,
  action: RolloutAction,
  by: string,
  prune = false,
): RolloutWithMembers {
  if (refusalOf(state, action, prune) !== undefined) return state;
  switch (action) {
    case "pause":
      return withRollout(state, { state: "paused", reason: `Paused by ${by}.` });
    case "resume":
      return resumeWith(state, state.rollout.state === "halted" ? state.members.map(excuse) : state.members);
    case "abort":
      return stop(state, { state: "aborted", reason: `Aborted by ${by}.` });
    case "retry": {
      const isDue = needsRetry(state.rollout, state.members);
      const again = (member: Member): Member => ({ ...member, result: undefined, retrying: true });
      return resumeWith(
        state,
        state.members.map((member) => (isDue(member) ? again(member) : member)),
      );
    }
    case "rollback":
      return startRollback(prune ? withRollout(state, { prune }) : state, `Rolled back by ${by}.`);
  }
}

export function startRollback(state: RolloutWithMembers, reason: string | undefined): RolloutWithMembers {
  return stop(state, { state: "running", rollback: "settling", reason });
}

/** Pauses the rollout and turns off its automatic rollback, so that only an operator moves it. */
export function suspend(state: RolloutWithMembers): RolloutWithMembers {
  const { options, state: now } = state.rollout;
  if (now !== "running" && now !== "paused") return state;
  const reason = "It was restored from a backup.";
  return stop(state, { state: "paused", reason, options: { ...options, autoRollback: undefined } });
}

/** Changes the rollout, and withdraws the runs that it no longer wants. */
export function stop(state: RolloutWithMembers, change: Partial<Rollout>): RolloutWithMembers {
  const { rollout } = withRollout(state, change);
  return { rollout, members: state.members.map((member) => withdraw(rollout, member)) };
}

function resumeWith({ rollout }: RolloutWithMembers, members: readonly Member[]): RolloutWithMembers {
  return { rollout: { ...rollout, state: "running", reason: undefined }, members };
}

function excuse(member: Member): Member {
  const { result } = member;
  return result?.verdict === "failed" ? { ...member, result: { ...result, excused: true } } : member;
}

/** The failed nodes; and where no node succeeded, those that were missed too. */
function needsRetry(rollout: Rollout, members: readonly Member[]): (member: Member) => boolean {
  const nonePassed = !members.some(({ result }) => result?.verdict === "passed");
  return (member) =>
    member.work === undefined &&
    takesPart(rollout, member) &&
    (hasFailed(member) || (nonePassed && member.result?.verdict === "missed"));
}
