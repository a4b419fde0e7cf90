import type { Cap } from "../../../../shared/protocol/api/rollouts.ts";
import type { Member, Rollout } from "../../../../shared/store/records/rollouts.ts";
import { hasFailed, type RolloutWithMembers, takesPart } from "./state.ts";

/** The nodes that share one value under a cap. */
interface CapGroup extends Cap {
  readonly value: string;
  /** Those that are in the wave, or may be down from before it. */
  readonly unavailable: Set<Member>;
  inWave: number;
}

/** A wave being filled, within the caps on what its nodes may share. A node that may be down counts against them. */
export class WaveCapacity {
  readonly taken = new Set<Member>();
  readonly #caps: readonly Cap[];
  readonly #groups = new Map<string, CapGroup>();

  constructor({ rollout, members }: RolloutWithMembers) {
    this.#caps = rollout.options.maxPer ?? [];
    for (const member of members.filter((each) => mayBeDown(rollout, each))) {
      for (const { unavailable } of this.#groupsOf(member)) unavailable.add(member);
    }
  }

  tryAdd(member: Member, size: number): boolean {
    if (this.taken.size >= size || this.taken.has(member) || this.#fullGroupOf(member)) return false;
    for (const group of this.#groupsOf(member)) {
      group.unavailable.add(member);
      group.inWave++;
    }
    this.taken.add(member);
    return true;
  }

  fill(candidates: readonly Member[], size: number): this {
    for (const member of candidates) this.tryAdd(member, size);
    return this;
  }

  /** Which cap keeps a member out of an empty wave, if one does. */
  describeCapOn(member: Member): string | undefined {
    const group = this.#fullGroupOf(member);
    if (group === undefined) return undefined;
    const { key, value, limit, unavailable } = group;
    const down = [...unavailable]
      .map(({ name }) => name)
      .slice(0, 5)
      .join(", ");
    return `${member.name} cannot go while ${down} may be down: they share ${key}=${value}, which is capped at ${limit}.`;
  }

  /** A node that is unavailable already counts only against those in the wave, since it takes no more away. */
  #fullGroupOf(member: Member): CapGroup | undefined {
    return this.#groupsOf(member).find(
      ({ unavailable, inWave, limit }) => (unavailable.has(member) ? inWave : unavailable.size) >= limit,
    );
  }

  #groupsOf({ capValues }: Member): CapGroup[] {
    return this.#caps.flatMap((cap, at) =>
      (capValues?.[at] ?? []).map((value) => {
        const id = `${at}=${value}`;
        const group = this.#groups.get(id) ?? { ...cap, value, unavailable: new Set<Member>(), inWave: 0 };
        this.#groups.set(id, group);
        return group;
      }),
    );
  }
}

/** It was left drained or failing, by this rollout or one that it superseded, and has not passed since. */
function mayBeDown(rollout: Rollout, member: Member): boolean {
  if (!takesPart(rollout, member) || member.result?.verdict === "passed") return false;
  if (member.drained ?? member.failedEarlier) return true;
  return member.touched === true && (hasFailed(member) || member.retrying === true);
}
