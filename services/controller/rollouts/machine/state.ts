import type { RolloutCounts, RolloutState } from "../../../../shared/protocol/api/rollouts.ts";
import type { Hash } from "../../../../shared/protocol/hash.ts";
import type { Member, Rollout } from "../../../../shared/store/records/rollouts.ts";

export interface State {
  readonly rollout: Rollout;
  /** A member that an event leaves alone stays the same object. */
  readonly members: readonly Member[];
}

export function isFinished(state: RolloutState): boolean {
  return state === "done" || state === "aborted" || state === "rolled_back";
}

export function isSettled({ state, counts }: Rollout): boolean {
  return state !== "running" && counts.active === 0;
}

export function isLive(rollout: Rollout): boolean {
  return !isFinished(rollout.state) || !isSettled(rollout);
}

/** Once a rollout has turned back, only the nodes that it restores matter. */
export function takesPart(rollout: Rollout, member: Member): boolean {
  return rollout.rollback === undefined || member.rollback !== undefined;
}

export function awaitsWave(rollout: Rollout, member: Member): boolean {
  return member.work === undefined && member.result === undefined && takesPart(rollout, member);
}

export function hasFailed({ result }: Member): boolean {
  return result?.verdict === "failed";
}

export function isLeftDrained({ options }: Rollout, { drained, work }: Member): boolean {
  return drained !== undefined && work === undefined && options.before !== undefined;
}

export function rollbackRevisionOf({ ailing, earlier }: Member): Hash | undefined {
  return ailing?.lastGood ?? earlier;
}

export function withRollout(state: State, change: Partial<Rollout>): State {
  return { ...state, rollout: { ...state.rollout, ...change } };
}

/** Brings up to date what the rollout's own record says of its members. */
export function recount(state: State): State {
  const counts = { ...NO_COUNTS, total: state.members.length };
  const earlierRevisions = new Set<Hash>();
  for (const member of state.members) {
    counts[standingOf(member)]++;
    if (isLeftDrained(state.rollout, member)) counts.drained++;
    const revision = rollbackRevisionOf(member);
    if (revision !== undefined) earlierRevisions.add(revision);
  }
  return withRollout(state, { counts, earlierRevisions: [...earlierRevisions] });
}

export const NO_COUNTS: RolloutCounts = Object.freeze({
  pending: 0,
  active: 0,
  changed: 0,
  unchanged: 0,
  failed: 0,
  unreachable: 0,
  skipped: 0,
  total: 0,
  drained: 0,
});

function standingOf({ work, result }: Member): keyof RolloutCounts {
  if (work !== undefined) return "active";
  if (result === undefined) return "pending";
  if (result.verdict === "failed") return "failed";
  if (result.verdict === "missed") return result.state === "unreachable" ? "unreachable" : "skipped";
  return result.state === "changed" ? "changed" : "unchanged";
}
