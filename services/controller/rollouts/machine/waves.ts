import type { WaveKind } from "../../../../shared/protocol/api/rollouts.ts";
import type { Member } from "../../../../shared/store/records/rollouts.ts";
import { Seats } from "./seats.ts";
import { awaitsWave, type State } from "./state.ts";

export interface Choice {
  readonly kind: WaveKind;
  readonly members: ReadonlySet<Member>;
}

/** One more canary goes at a time for every so many that had nothing to do, or a large fleet would take days. */
const IDLE_CANARIES_PER_EXTRA = 10;

/** The next wave, from the waiting nodes that are connected. It is empty if there are none, or caps hold all back. */
export function chooseWave(state: State, connected: ReadonlySet<string>): Choice {
  const { rollout } = state;
  const ready = state.members.filter((member) => awaitsWave(rollout, member) && connected.has(member.name));
  const batchOf = (kind: WaveKind, candidates: readonly Member[]): Choice => ({
    kind,
    members: new Seats(state).fill(candidates, rollout.sizes.batch).taken,
  });

  if (rollout.rollback !== undefined) {
    const troubled = ready.filter(({ drained, trouble }) => drained ?? trouble);
    return batchOf("rollback", [...troubled, ...ready]);
  }
  const retry = batchOf(
    "retry",
    ready.filter((member) => member.retrying),
  );
  if (retry.members.size > 0) return retry;
  const canaries = chooseCanaries(state, ready);
  return canaries.size > 0 ? { kind: "canary", members: canaries } : batchOf("batch", ready);
}

/** Asked before every wave, so a change that only a late node has still meets a canary. */
function chooseCanaries(state: State, ready: readonly Member[]): ReadonlySet<Member> {
  const { rollout, members } = state;
  const { canaries, canariesAtOnce } = rollout.sizes;
  const seats = new Seats(state);
  if (canaries === 0) return seats.taken;

  const passed = members.filter(({ result }) => result?.verdict === "passed");
  const proven = passed.filter(({ exercised }) => exercised);
  const met = new Set(proven.map(({ signature }) => signature));
  const candidates = ready.filter(({ signature }) => signature !== undefined);
  const unmet = candidates.filter(({ signature }) => !met.has(signature));
  for (const member of unmet) {
    if (!met.has(member.signature) && seats.offer(member, canariesAtOnce)) met.add(member.signature);
  }

  const idle = passed.filter(({ exercised, wave }) => !exercised && wave?.kind === "canary").length;
  const upTo = (count: number): number => Math.min(count, canariesAtOnce);
  return seats
    .fill(unmet, upTo(seats.taken.size + Math.floor(idle / IDLE_CANARIES_PER_EXTRA)))
    .fill(candidates, upTo(canaries - proven.length))
    .fill(ready, upTo(canaries - passed.length)).taken;
}
