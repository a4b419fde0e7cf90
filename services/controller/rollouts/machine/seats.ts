import type { Cap } from "../../../../shared/protocol/api/rollouts.ts";
import type { Member, Rollout } from "../../../../shared/store/records/rollouts.ts";
import { hasFailed, type State, takesPart } from "./state.ts";

/** The nodes that share one value under a cap. */
interface Group extends Cap {
  readonly value: string;
  /** Those that are in the wave, or may be down from before it. */
  readonly out: Set<Member>;
  inWave: number;
}

/** A wave being filled, within the caps on what its nodes may share. A node that may be down keeps its place. */
export class Seats {
  readonly taken = new Set<Member>();
  readonly #caps: readonly Cap[];
  readonly #groups = new Map<string, Group>();

  constructor({ rollout, members }: State) {
    this.#caps = rollout.options.maxPer ?? [];
    for (const member of members.filter((each) => mayBeDown(rollout, each))) {
      for (const { out } of this.#groupsOf(member)) out.add(member);
    }
  }

  offer(member: Member, size: number): boolean {
    if (this.taken.size >= size || this.taken.has(member) || this.#fullGroupOf(member)) return false;
    for (const group of this.#groupsOf(member)) {
      group.out.add(member);
      group.inWave++;
    }
    this.taken.add(member);
    return true;
  }

  fill(candidates: readonly Member[], size: number): this {
    for (const member of candidates) this.offer(member, size);
    return this;
  }

  /** Why a member has no place in an empty wave, if it has none. */
  obstacleTo(member: Member): string | undefined {
    const group = this.#fullGroupOf(member);
    if (group === undefined) return undefined;
    const { key, value, limit, out } = group;
    const down = [...out]
      .map(({ name }) => name)
      .slice(0, 5)
      .join(", ");
    return `${member.name} cannot go while ${down} may be down: they share ${key}=${value}, which is capped at ${limit}.`;
  }

  /** A node that is out already makes nothing worse by going. */
  #fullGroupOf(member: Member): Group | undefined {
    return this.#groupsOf(member).find(
      ({ out, inWave, limit }) => (out.has(member) ? inWave : out.size) >= limit,
    );
  }

  #groupsOf({ shares }: Member): Group[] {
    return this.#caps.flatMap((cap, at) =>
      (shares?.[at] ?? []).map((value) => {
        const id = `${at}=${value}`;
        const group = this.#groups.get(id) ?? { ...cap, value, out: new Set<Member>(), inWave: 0 };
        this.#groups.set(id, group);
        return group;
      }),
    );
  }
}

/** It was left drained or failing, by this rollout or one that it superseded, and has not passed since. */
function mayBeDown(rollout: Rollout, member: Member): boolean {
  if (!takesPart(rollout, member) || member.result?.verdict === "passed") return false;
  if (member.drained ?? member.ailing) return true;
  return member.touched === true && (hasFailed(member) || member.retrying === true);
}
