import type { Member } from "../../../../shared/store/records/rollouts.ts";
import { stop } from "./actions.ts";
import { isPending, hasFailed, type RolloutWithMembers, takesPart, withRollout } from "./state.ts";

/** Halts, pauses or ends a rollout when its nodes' results call for it. */
export function stopIfNeeded(state: RolloutWithMembers, hadNodesInFlight: boolean): RolloutWithMembers {
  const { rollout, members } = state;
  if ((rollout.state !== "running" && rollout.state !== "paused") || rollout.rollback === "settling")
    return state;
  const failures = members.filter(
    (member) => takesPart(rollout, member) && hasFailed(member) && !member.result?.excused,
  );
  if (failures.length > rollout.sizes.failures && isWorthHalting(state, failures)) {
    return stop(state, { state: "halted", reason: describeFailures(state, failures) });
  }
  if (rollout.state === "paused" || members.some(({ work }) => work)) return state;
  if (!members.some((member) => isPending(rollout, member))) return conclude(state);
  if (!hadNodesInFlight || !rollout.options.manual || rollout.rollback) return state;
  return withRollout(state, { state: "paused", reason: `Wave ${rollout.wave?.number} has ended.` });
}

/** A rollback finishes in spite of failed hooks and health checks, once no node is left to restore. */
function isWorthHalting({ rollout, members }: RolloutWithMembers, failures: readonly Member[]): boolean {
  return (
    rollout.rollback === undefined ||
    failures.some(({ rollback }) => rollback === "due") ||
    members.some((member) => isPending(rollout, member))
  );
}

function conclude(state: RolloutWithMembers): RolloutWithMembers {
  const { rollout, members } = state;
  if (rollout.rollback) return withRollout(state, { state: "rolled_back" });
  if (members.some(({ result }) => result?.verdict === "passed"))
    return withRollout(state, { state: "done" });
  return withRollout(state, { state: "halted", reason: `No node succeeded. ${troubleOf(members[0])}` });
}

function describeFailures({ rollout }: RolloutWithMembers, failures: readonly Member[]): string {
  const what = rollout.rollback ? "The rollback failed on " : "It failed on ";
  if (failures.length === 1) return what + troubleOf(failures[0]);
  const allowed = `${rollout.sizes.failures} allowed`;
  return `${what}${failures.length} nodes, with ${allowed}. One is ${troubleOf(failures[0])}`;
}

function troubleOf(member: Member | undefined): string {
  return `${member?.name}: ${member?.trouble?.reason}`;
}
