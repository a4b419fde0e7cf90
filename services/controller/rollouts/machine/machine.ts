import type { RolloutAction } from "../../../../shared/protocol/api/rollouts.ts";
import type { Member, Rollout } from "../../../../shared/store/records/rollouts.ts";
import { act, stop, suspend, turnBack } from "./actions.ts";
import { type Effect, effectsOf } from "./effects.ts";
import { judge } from "./judgement.ts";
import { admit, follow, type Report } from "./member.ts";
import { Seats } from "./seats.ts";
import { awaitsWave, recount, type State, withRollout } from "./state.ts";
import { chooseWave } from "./waves.ts";

// A rollout as a pure state machine. Late and repeated events give back the same state.

export interface Survey {
  readonly connected: ReadonlySet<string>;
  /** Those that have been away for longer than anyone waits. */
  readonly gone: ReadonlySet<string>;
}

export interface Targets {
  /** The members to restore. */
  readonly names: ReadonlySet<string>;
  /** More to restore: nodes that got the revision from their environment. */
  readonly newcomers: readonly Member[];
}

export type RolloutEvent =
  | { readonly kind: "reported"; readonly reports: readonly Report[] }
  | ({ readonly kind: "surveyed" } & Survey)
  | ({ readonly kind: "targeted" } & Targets)
  | { readonly kind: "acted"; readonly action: RolloutAction; readonly by: string }
  | { readonly kind: "superseded"; readonly by: string }
  /** The record comes from a backup, so the fleet may have moved on. */
  | { readonly kind: "restored" };

export interface Transition {
  readonly state: State;
  readonly effects: readonly Effect[];
}

export type Awaited = "reports" | "survey" | "targets" | "operator";

/** What has to happen for the rollout to move on. */
export function awaitedBy({ state, counts, rollback }: Rollout): Awaited {
  if (counts.active > 0) return "reports";
  if (state !== "running") return "operator";
  return rollback === "settling" ? "targets" : "survey";
}

export function advance(before: State, event: RolloutEvent, now: number): Transition {
  const changed = apply(before, event);
  if (changed === before) return { state: before, effects: [] };
  const stamp = { fence: before.rollout.fence + 1, updatedAt: now };
  const state = recount(withRollout(judge(changed, event.kind === "reported"), stamp));
  const effects = effectsOf(before, state);
  const { rollout } = state;
  if (rollout.state !== "halted" || !rollout.options.autoRollback || rollout.rollback)
    return { state, effects };
  const turned = turnBack(state, rollout.reason);
  return { state: turned, effects: [...effects, ...effectsOf(state, turned)] };
}

function apply(state: State, event: RolloutEvent): State {
  const awaited = awaitedBy(state.rollout);
  switch (event.kind) {
    case "reported":
      return followReports(state, event.reports);
    case "surveyed":
      return awaited === "survey" ? followSurvey(state, event) : state;
    case "targeted":
      return awaited === "targets" ? followTargets(state, event) : state;
    case "acted":
      return act(state, event.action, event.by);
    case "superseded":
      if (state.rollout.state !== "halted") return state;
      return stop(state, { state: "aborted", reason: `Superseded by rollout ${event.by}.` });
    case "restored":
      return suspend(state);
  }
}

function followReports(state: State, reports: readonly Report[]): State {
  const members = [...state.members];
  for (const report of reports) {
    const member = members[report.index];
    if (member !== undefined) members[report.index] = follow(state.rollout, member, report);
  }
  return reports.some(({ index }) => members[index] !== state.members[index]) ? { ...state, members } : state;
}

function followSurvey(state: State, survey: Survey): State {
  const { rollout } = state;
  const choice = chooseWave(state, survey.connected);
  if (choice.members.size === 0) return giveUp(state, survey);
  const wave = { number: (rollout.wave?.number ?? 0) + 1, kind: choice.kind, size: choice.members.size };
  return {
    rollout: { ...rollout, wave },
    members: state.members.map((member) =>
      choice.members.has(member) ? admit(rollout, member, wave) : member,
    ),
  };
}

/** Absent nodes are given up last and together, so each has as long as possible to return. */
function giveUp(state: State, { connected, gone }: Survey): State {
  const isWaiting = (member: Member): boolean => awaitsWave(state.rollout, member);
  const waiting = state.members.filter(isWaiting);
  if (waiting.some(({ name }) => !connected.has(name) && !gone.has(name))) return state;
  const heldBack = waiting.find(({ name }) => connected.has(name));
  if (heldBack) return stop(state, { state: "halted", reason: new Seats(state).obstacleTo(heldBack) });
  const missed = {
    result: { verdict: "missed", state: "unreachable" },
    trouble: { reason: "Its agent is not connected." },
  } as const;
  return {
    ...state,
    members: state.members.map((member) => (isWaiting(member) ? { ...member, ...missed } : member)),
  };
}

function followTargets({ rollout, members }: State, { names, newcomers }: Targets): State {
  const due = (member: Member): Member => ({ ...member, result: undefined, rollback: "due" });
  return {
    rollout: { ...rollout, rollback: "restoring" },
    members: [
      ...members.map((member) => (names.has(member.name) ? due(member) : member)),
      ...newcomers.map(due),
    ],
  };
}
