import type { RolloutCounts, RolloutState } from "../../../../shared/protocol/api/rollouts.ts";
import type { Hash } from "../../../../shared/protocol/hash.ts";
import type { TakeBack } from "../../../../shared/protocol/run.ts";
import type { Member, Rollout } from "../../../../shared/store/records/rollouts.ts";

export interface RolloutWithMembers {
  readonly rollout: Rollout;
  /** A member that an event leaves alone stays the same object. */
  readonly members: readonly Member[];
}

export function isFinished(state: RolloutState): boolean {
  return state === "done" || state === "aborted" || state === "rolled_back";
}

/** It has no node in flight, and will start none unless an operator acts. */
export function isSettled({ state, counts }: Rollout): boolean {
  return state !== "running" && counts.active === 0;
}

export function isLive(rollout: Rollout): boolean {
  return !isFinished(rollout.state) || !isSettled(rollout);
}

/** During a rollback, only the nodes that it restores matter. */
export function takesPart(rollout: Rollout, member: Member): boolean {
  return rollout.rollback === undefined || member.rollback !== undefined;
}

export function isPending(rollout: Rollout, member: Member): boolean {
  return member.work === undefined && member.result === undefined && takesPart(rollout, member);
}

export function hasFailed({ result }: Member): boolean {
  return result?.verdict === "failed";
}

export function isLeftDrained({ options }: Rollout, { drained, work }: Member): boolean {
  return drained !== undefined && work === undefined && options.before !== undefined;
}

export function rollbackRevisionOf({ failedEarlier, earlier }: Member): Hash | undefined {
  return failedEarlier?.lastGood ?? earlier;
}

/** The order for a node that a rollback takes to this revision. */
export function takeBackTo(
  target: Hash | undefined,
  { revision, takingBack }: Pick<Rollout, "revision" | "takingBack">,
): TakeBack | undefined {
  if (takingBack === undefined) return undefined;
  return { name: takingBack.name, revision, hadNoRevision: target === takingBack.emptyRevision || undefined };
}

export function allowsMassRemoval({ rollback, allowMassRemoval }: Rollout): true | undefined {
  return rollback === undefined ? allowMassRemoval : true;
}

export function withRollout(state: RolloutWithMembers, change: Partial<Rollout>): RolloutWithMembers {
  return { ...state, rollout: { ...state.rollout, ...change } };
}

/** Recomputes the fields of the rollout's record that summarize its members. */
export function recount(state: RolloutWithMembers): RolloutWithMembers {
  const counts = { ...NO_COUNTS, total: state.members.length };
  const earlierRevisions = new Set<Hash>();
  for (const member of state.members) {
    counts[countOf(member)]++;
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

function countOf({ work, result }: Member): keyof RolloutCounts {
  if (work !== undefined) return "active";
  if (result === undefined) return "pending";
  if (result.verdict === "failed") return "failed";
  if (result.verdict === "missed") return result.state === "unreachable" ? "unreachable" : "skipped";
  return result.state === "changed" ? "changed" : "unchanged";
}
