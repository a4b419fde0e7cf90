import type {
  RolloutEvent,
  RolloutNode,
  RolloutProgress,
  RolloutSummary,
  RolloutView,
} from "../../../shared/protocol/api/rollouts.ts";
import {
  LIVE_ROLLOUTS_KEY,
  type Member,
  membersOf,
  NOT_UNDONE,
  type Rollout,
  rolloutEventsKey,
  ROLLOUTS,
} from "../../../shared/store/records/rollouts.ts";
import { RUNS } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import { ordersOf } from "./machine/orders.ts";
import { isFinished } from "./machine/state.ts";
import { summarizeRollout, viewMember } from "./views.ts";

const EVENTS_AT_ONCE = 1000;

export async function readLiveRollouts(store: Store): Promise<Rollout[]> {
  const rollouts = await store.getMany(ROLLOUTS, await store.redis.smembers(LIVE_ROLLOUTS_KEY));
  return rollouts.filter((rollout) => rollout !== undefined);
}

/** Those that are running, paused or halted. Its cost does not grow with the fleet. */
export async function liveRollouts(store: Store): Promise<RolloutSummary[]> {
  return (await readLiveRollouts(store)).filter(({ state }) => !isFinished(state)).map(summarizeRollout);
}

export async function readMembers(store: Store, { id, counts }: Rollout): Promise<Member[]> {
  const places = Array.from({ length: counts.total }, (_, index) => String(index));
  return (await store.getMany(membersOf(id), places)).filter((member) => member !== undefined);
}

export async function viewNodes(
  store: Store,
  rollout: Rollout,
  members: readonly Member[],
): Promise<RolloutNode[]> {
  const orders = members.flatMap((member, index) => ordersOf(rollout, index, member).slice(0, 1));
  const runs = await store.getMany(
    RUNS,
    orders.map(({ run }) => run),
  );
  const current = new Map(orders.map(({ index }, at) => [index, runs[at]]));
  return members.map((member, index) => viewMember(rollout, member, current.get(index)));
}

export async function viewRollout(store: Store, rollout: Rollout): Promise<RolloutView> {
  const [members, notUndone = []] = await Promise.all([
    readMembers(store, rollout),
    store.get(NOT_UNDONE, rollout.id),
  ]);
  const nodes = await viewNodes(store, rollout, members);
  const waves = new Map(members.flatMap(({ wave }) => (wave ? [[wave.number, wave]] : [])));
  return {
    ...summarizeRollout(rollout),
    nodes,
    waves: [...waves.values()].sort((a, b) => a.number - b.number),
    drained: nodes.filter(({ drained }) => drained).map(({ name }) => name),
    notUndone,
  };
}

/** The events are read after the rollout, so none that led to its state is missing. */
export async function readProgress(
  store: Store,
  rollout: Rollout,
  after: number | undefined,
): Promise<RolloutProgress> {
  const key = rolloutEventsKey(rollout.id);
  const from = after ?? (await store.redis.llen(key));
  const texts = await store.redis.lrange(key, from, from + EVENTS_AT_ONCE);
  const events = texts.slice(0, EVENTS_AT_ONCE).map((text) => JSON.parse(text) as RolloutEvent);
  return {
    rollout: summarizeRollout(rollout),
    events,
    next: from + events.length,
    more: texts.length > events.length,
  };
}
