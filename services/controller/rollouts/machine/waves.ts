import { MAX_VARIANTS } from "../../../../shared/preview/folding.ts";
import type { WaveKind } from "../../../../shared/protocol/api/rollouts.ts";
import { groupBy } from "../../../../shared/protocol/lists.ts";
import type { Member } from "../../../../shared/store/records/rollouts.ts";
import { WaveCapacity } from "./capacity.ts";
import { isPending, type RolloutWithMembers } from "./state.ts";

export interface WaveChoice {
  readonly kind: WaveKind;
  readonly members: ReadonlySet<Member>;
}

/** Canary waves grow by one for every so many canaries that had nothing to do, or a large fleet would take days. */
const IDLE_CANARIES_PER_EXTRA = 10;

/** The next wave, from the pending members that are connected. It is empty if there are none, or caps hold all back. */
export function chooseWave(state: RolloutWithMembers, connected: ReadonlySet<string>): WaveChoice {
  const { rollout } = state;
  const ready = state.members.filter((member) => isPending(rollout, member) && connected.has(member.name));
  const batchOf = (kind: WaveKind, candidates: readonly Member[]): WaveChoice => ({
    kind,
    members: new WaveCapacity(state).fill(candidates, rollout.sizes.batch).taken,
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

/** Asked before every wave, so a change that only a late node has still gets a canary. */
function chooseCanaries(state: RolloutWithMembers, ready: readonly Member[]): ReadonlySet<Member> {
  const { rollout, members } = state;
  const { canaries, canariesAtOnce } = rollout.sizes;
  const capacity = new WaveCapacity(state);
  if (canaries === 0) return capacity.taken;

  const passed = members.filter(({ result }) => result?.verdict === "passed");
  const proven = passed.filter(({ exercised }) => exercised);
  const tested = new Set(proven.map(({ signature }) => signature));
  const candidates = ready.filter(({ signature }) => signature !== undefined);
  const untested = candidates.filter(({ signature }) => !tested.has(signature));
  for (const alike of setsToTest(untested, proven))
    alike.some((member) => capacity.tryAdd(member, canariesAtOnce));

  const idle = passed.filter(({ exercised, wave }) => !exercised && wave?.kind === "canary").length;
  const upTo = (count: number): number => Math.min(count, canariesAtOnce);
  return capacity
    .fill(untested, upTo(capacity.taken.size + Math.floor(idle / IDLE_CANARIES_PER_EXTRA)))
    .fill(candidates, upTo(canaries - proven.length))
    .fill(ready, upTo(canaries - passed.length)).taken;
}

/**
 * The sets that need a canary each. Where a command holds each node's address, every node has a signature of its own,
 * and the first wave would be a whole batch. So a change with many signatures is one set until a node has passed it.
 */
function setsToTest(untested: readonly Member[], proven: readonly Member[]): Member[][] {
  const changeOf = ({ signature }: Member): string | undefined => signature?.split(".")[0];
  const provenChanges = new Set(proven.map(changeOf));
  return [...groupBy(untested, changeOf)].flatMap(([change, members]) => {
    const sets = [...groupBy(members, ({ signature }) => signature).values()];
    return provenChanges.has(change) || sets.length <= MAX_VARIANTS ? sets : [members];
  });
}
