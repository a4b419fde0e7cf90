import type { Member, Rollout, Wave } from "../../../../shared/store/records/rollouts.ts";
import { phaseRunsOf } from "./phase-runs.ts";
import type { RolloutWithMembers } from "./state.ts";

/**
 * What must happen atomically with a transition. Runs are not among them: they follow from the state
 * (see `phaseRunsOf`), so no crash can lose one, and each starts only while it has a permit.
 */
export type RolloutEffect =
  | { readonly kind: "permit" | "revoke"; readonly run: string }
  | { readonly kind: "wave-began"; readonly wave: Wave }
  | { readonly kind: "node-ended"; readonly member: Member }
  | { readonly kind: "state-changed"; readonly rollout: Rollout }
  /** Nodes that were missed are to catch up, and a whole environment takes the revision. */
  | { readonly kind: "complete" }
  | { readonly kind: "undo-completion" };

export function effectsOf(before: RolloutWithMembers, after: RolloutWithMembers): RolloutEffect[] {
  const { rollout } = after;
  const effects: RolloutEffect[] = [];
  if (rollout.wave && rollout.wave !== before.rollout.wave)
    effects.push({ kind: "wave-began", wave: rollout.wave });
  for (const [index, member] of after.members.entries()) {
    if (member !== before.members[index])
      effects.push(...memberEffects(rollout, index, before.members[index], member));
  }
  const startsRollback = rollout.rollback === "settling" && before.rollout.rollback !== "settling";
  if (startsRollback) effects.push({ kind: "undo-completion" });
  if (rollout.state === before.rollout.state && !startsRollback) return effects;
  effects.push({ kind: "state-changed", rollout });
  if (rollout.state === "done" || rollout.state === "rolled_back") effects.push({ kind: "complete" });
  return effects;
}

function memberEffects(
  rollout: Rollout,
  index: number,
  before: Member | undefined,
  after: Member,
): RolloutEffect[] {
  const had = permitsOf(rollout, index, before);
  const has = permitsOf(rollout, index, after);
  const effects: RolloutEffect[] = [
    ...had.filter((run) => !has.includes(run)).map((run) => ({ kind: "revoke" as const, run })),
    ...has.filter((run) => !had.includes(run)).map((run) => ({ kind: "permit" as const, run })),
  ];
  if (hasEnded(after) && !hasEnded(before)) effects.push({ kind: "node-ended", member: after });
  return effects;
}

function permitsOf(rollout: Rollout, index: number, member: Member | undefined): string[] {
  return phaseRunsOf(rollout, index, member).flatMap(({ run, withdrawn }) => (withdrawn ? [] : [run]));
}

function hasEnded(member: Member | undefined): boolean {
  return member?.result !== undefined && member.work === undefined;
}
