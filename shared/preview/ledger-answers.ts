import {
  type LedgerEntry,
  ledgerProbe,
  type LedgerQuestion,
  nameOfThing,
  type Thing,
  type ThingState,
} from "../protocol/ledger.ts";
import { groupBy } from "../protocol/lists.ts";
import type { Observation } from "../protocol/probe.ts";
import type { Snapshot } from "../protocol/snapshot.ts";
import { thingKindOf } from "../stdlib/things/kinds.ts";
import { assess, isAbsent } from "../stdlib/things/restoring.ts";
import { withoutAspects } from "../stdlib/things/states.ts";

const HASH = /^[0-9a-f]{64}$/;

/** What a node would answer to a ledger probe, as far as its snapshot tells. */
export class LedgerAnswers {
  readonly #entries: ReadonlyMap<Thing, LedgerEntry>;
  #contents: ReadonlyMap<Thing | undefined, readonly LedgerEntry[]> | undefined;

  constructor(
    entries: readonly LedgerEntry[],
    private readonly observations: Snapshot["observations"],
  ) {
    this.#entries = new Map(entries.map((entry) => [entry.thing, entry]));
  }

  infer(question: LedgerQuestion): Observation | undefined {
    const { thing, aspects, obstacles = false } = question;
    const entry = this.#entries.get(thing);
    if (entry === undefined || thingKindOf(thing) === undefined) return undefined;
    const answer =
      this.observations.get(ledgerProbe(question, !obstacles)) ??
      assess(entry, aspects, this.#stateOf(entry));
    const goes = obstacles && answer.verdict === "removable" && !aspects && isAbsent(thing, entry.before);
    const neededBy = goes ? this.#within(thing) : [];
    return neededBy.length > 0 ? { ...answer, neededBy } : (answer as Observation);
  }

  /** An aspect that is not known counts as Mosa left it. So does one whose value the node withheld. */
  #stateOf({ thing, left }: LedgerEntry): ThingState {
    const kind = thingKindOf(thing);
    const observed = kind?.observed?.(nameOfThing(thing), this.observations) ?? {};
    if (isAbsent(thing, observed)) return observed;
    const withheld = kind?.privateAspects?.filter((aspect) => {
      const value = left[aspect];
      return typeof value === "string" && !HASH.test(value);
    });
    return { ...left, ...withoutAspects(observed, withheld ?? []) };
  }

  /** The ledger's things that are directly in this one. Only the node knows of any others. */
  #within(container: Thing): Thing[] {
    this.#contents ??= groupBy(
      this.#entries.values(),
      ({ thing, left }) => thingKindOf(thing)?.containers?.(nameOfThing(thing), left)[0]?.thing,
    );
    return (this.#contents.get(container) ?? [])
      .filter((entry) => !isAbsent(entry.thing, this.#stateOf(entry)))
      .map(({ thing }) => thing);
  }
}
