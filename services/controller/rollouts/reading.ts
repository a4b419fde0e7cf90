import type {
  RolloutNode,
  RolloutProgress,
  RolloutSummary,
  RolloutView,
} from "../../../shared/protocol/api/rollouts.ts";
import {
  type Member,
  NOT_UNDONE,
  ROLLBACK_PREVIEWS,
  type Rollout,
} from "../../../shared/store/records/rollouts.ts";
import type { RolloutStore } from "../../../shared/store/rollout-store.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Store } from "../../../shared/store/store.ts";
import { phaseRunsOf } from "./machine/phase-runs.ts";
import { isFinished } from "./machine/state.ts";
import { summarizeRollout, viewMember } from "./views.ts";

export interface RolloutReader {
  readonly store: Store;
  readonly rolloutStore: RolloutStore;
  readonly runHistory: RunHistory;
}

const EVENTS_AT_ONCE = 1000;

/** Those that are running, paused or halted. Its cost does not grow with the fleet. */
export async function openRollouts(rolloutStore: RolloutStore): Promise<RolloutSummary[]> {
  return (await rolloutStore.live()).filter(({ state }) => !isFinished(state)).map(summarizeRollout);
}

export async function viewMembers(
  runHistory: RunHistory,
  rollout: Rollout,
  members: readonly Member[],
): Promise<RolloutNode[]> {
  const phaseRuns = members.flatMap((member, index) => phaseRunsOf(rollout, index, member).slice(0, 1));
  const runs = await runHistory.getMany(phaseRuns.map(({ run }) => run));
  const current = new Map(phaseRuns.map(({ index }, at) => [index, runs[at]]));
  return members.map((member, index) => viewMember(rollout, member, current.get(index)));
}

export async function viewRollout(
  { store, rolloutStore, runHistory }: RolloutReader,
  rollout: Rollout,
): Promise<RolloutView> {
  const [members, rollbackPreview = null, notUndone = []] = await Promise.all([
    rolloutStore.members(rollout),
    store.get(ROLLBACK_PREVIEWS, rollout.id),
    store.get(NOT_UNDONE, rollout.id),
  ]);
  const nodes = await viewMembers(runHistory, rollout, members);
  const waves = new Map(members.flatMap(({ wave }) => (wave ? [[wave.number, wave]] : [])));
  return {
    ...summarizeRollout(rollout),
    nodes,
    waves: [...waves.values()].sort((a, b) => a.number - b.number),
    drained: nodes.filter(({ drained }) => drained).map(({ name }) => name),
    rollbackPreview,
    notUndone,
  };
}

/** The events are read after the rollout, so none that led to its state is missing. */
export async function readProgress(
  rolloutStore: RolloutStore,
  rollout: Rollout,
  after: number | undefined,
): Promise<RolloutProgress> {
  const from = after ?? (await rolloutStore.countEvents(rollout.id));
  const found = await rolloutStore.events(rollout.id, from, EVENTS_AT_ONCE + 1);
  const events = found.slice(0, EVENTS_AT_ONCE);
  return {
    rollout: summarizeRollout(rollout),
    events,
    next: from + events.length,
    more: found.length > events.length,
  };
}
