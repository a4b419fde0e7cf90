import type { RolloutAction } from "../../../../shared/protocol/api/rollouts.ts";
import type { Member, Rollout, TakingBack } from "../../../../shared/store/records/rollouts.ts";
import { act, startRollback, stop, suspend } from "./actions.ts";
import { WaveCapacity } from "./capacity.ts";
import { effectsOf, type RolloutEffect } from "./effects.ts";
import { admit, applyRunEnd, type RunEnd } from "./member.ts";
import { stopIfNeeded } from "./stopping.ts";
import { isPending, recount, type RolloutWithMembers, withRollout } from "./state.ts";
import { chooseWave } from "./waves.ts";

// A rollout as a pure state machine. Late and repeated events return the same state.

/** Which of the pending members can be given a run. */
export interface Availability {
  readonly connected: ReadonlySet<string>;
  /** Those that have been away for longer than a run would wait. */
  readonly gone: ReadonlySet<string>;
}

export interface RollbackTargets {
  /** The members to restore. */
  readonly names: ReadonlySet<string>;
  /** More to restore: nodes that got the revision from their environment. */
  readonly newcomers: readonly Member[];
  readonly takingBack?: TakingBack;
}

export type RolloutEvent =
  | { readonly kind: "runs-ended"; readonly ends: readonly RunEnd[] }
  | ({ readonly kind: "availability" } & Availability)
  | ({ readonly kind: "targets" } & RollbackTargets)
  | { readonly kind: "acted"; readonly action: RolloutAction; readonly by: string; readonly prune?: boolean }
  | { readonly kind: "superseded"; readonly by: string }
  /** The record comes from a backup, so the fleet may have moved on. */
  | { readonly kind: "restored" };

export interface RolloutTransition {
  readonly state: RolloutWithMembers;
  readonly effects: readonly RolloutEffect[];
}

export type RolloutAwaits = "runs" | "availability" | "targets" | "operator";

/** What the rollout waits for. */
export function awaitedBy({ state, counts, rollback }: Rollout): RolloutAwaits {
  if (counts.active > 0) return "runs";
  if (state !== "running") return "operator";
  return rollback === "settling" ? "targets" : "availability";
}

export function advance(before: RolloutWithMembers, event: RolloutEvent, now: number): RolloutTransition {
  const changed = apply(before, event);
  if (changed === before) return { state: before, effects: [] };
  const stamp = { fence: before.rollout.fence + 1, updatedAt: now };
  const state = recount(withRollout(stopIfNeeded(changed, event.kind === "runs-ended"), stamp));
  const effects = effectsOf(before, state);
  const { rollout } = state;
  if (rollout.state !== "halted" || !rollout.options.autoRollback || rollout.rollback)
    return { state, effects };
  const rollingBack = startRollback(state, rollout.reason);
  return { state: rollingBack, effects: [...effects, ...effectsOf(state, rollingBack)] };
}

function apply(state: RolloutWithMembers, event: RolloutEvent): RolloutWithMembers {
  const awaited = awaitedBy(state.rollout);
  switch (event.kind) {
    case "runs-ended":
      return applyRunEnds(state, event.ends);
    case "availability":
      return awaited === "availability" ? startWave(state, event) : state;
    case "targets":
      return awaited === "targets" ? applyTargets(state, event) : state;
    case "acted":
      return act(state, event.action, event.by, event.prune);
    case "superseded":
      if (state.rollout.state !== "halted") return state;
      return stop(state, { state: "aborted", reason: `Superseded by rollout ${event.by}.` });
    case "restored":
      return suspend(state);
  }
}

function applyRunEnds(state: RolloutWithMembers, ends: readonly RunEnd[]): RolloutWithMembers {
  const members = [...state.members];
  for (const end of ends) {
    const member = members[end.index];
    if (member !== undefined) members[end.index] = applyRunEnd(state.rollout, member, end);
  }
  return ends.some(({ index }) => members[index] !== state.members[index]) ? { ...state, members } : state;
}

function startWave(state: RolloutWithMembers, availability: Availability): RolloutWithMembers {
  const { rollout } = state;
  const choice = chooseWave(state, availability.connected);
  if (choice.members.size === 0) return skipAbsent(state, availability);
  const wave = { number: (rollout.wave?.number ?? 0) + 1, kind: choice.kind, size: choice.members.size };
  return {
    rollout: { ...rollout, wave },
    members: state.members.map((member) =>
      choice.members.has(member) ? admit(rollout, member, wave) : member,
    ),
  };
}

/** Absent nodes are marked as missed last and together, so each has as long as possible to return. */
function skipAbsent(state: RolloutWithMembers, { connected, gone }: Availability): RolloutWithMembers {
  const { rollout, members } = state;
  const pending = members.filter((member) => isPending(rollout, member));
  if (pending.some(({ name }) => !connected.has(name) && !gone.has(name))) return state;
  const heldBack = pending.find(({ name }) => connected.has(name));
  if (heldBack)
    return stop(state, { state: "halted", reason: new WaveCapacity(state).describeCapOn(heldBack) });
  const missed = {
    result: { verdict: "missed", state: "unreachable" },
    trouble: { reason: "Its agent is not connected." },
  } as const;
  return {
    ...state,
    members: members.map((member) => (isPending(rollout, member) ? { ...member, ...missed } : member)),
  };
}

function applyTargets(
  { rollout, members }: RolloutWithMembers,
  { names, newcomers, takingBack }: RollbackTargets,
): RolloutWithMembers {
  const due = (member: Member): Member => ({
    ...member,
    earlier: member.earlier ?? takingBack?.emptyRevision,
    result: undefined,
    rollback: "due",
  });
  return {
    rollout: { ...rollout, rollback: "restoring", takingBack },
    members: [
      ...members.map((member) => (names.has(member.name) ? due(member) : member)),
      ...newcomers.map(due),
    ],
  };
}
