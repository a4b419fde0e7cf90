import type { Json } from "../../protocol/json.ts";
import type { LedgerEntry, LedgerNote, Thing, ThingState } from "../../protocol/ledger.ts";
import { thingKindOf } from "../../stdlib/things/kinds.ts";

/** An entry as the node has it. */
export interface StoredEntry extends LedgerEntry {
  /** Its keeper's own. */
  readonly memo?: Json;
  /** The values of its private aspects must not leave the node. */
  readonly withheld?: true;
}

/** A thing that a step is about to change. It is on disk before the step starts. */
export interface Opening extends Pick<StoredEntry, "thing" | "memo" | "withheld" | "unsaved" | "partOf"> {
  readonly id: number;
  /** Absent for a step that takes a change back. */
  readonly note?: Omit<LedgerNote, "thing">;
  /** The policy whose undo the step is. */
  readonly undoneBy?: string;
  readonly start: ThingState;
  /** The aspects that the step decides. */
  readonly aspects: readonly string[];
  readonly intended: ThingState;
  /** Its start takes the place of what an entry has of it. */
  readonly isCompanion?: true;
}

/** What came of an opening. Without an entry, the thing is as it was before Mosa. */
export interface Closing {
  readonly id: number;
  readonly thing: Thing;
  readonly entry?: StoredEntry;
}

export interface LedgerContents {
  readonly entries: readonly StoredEntry[];
  readonly open: readonly Opening[];
  readonly lost?: string;
  readonly isFull?: true;
}

export const AS_IT_WAS = "(as it was)";
export const AS_LEFT = "(as Mosa left it)";

/** An entry as it may leave the node. */
export function disclosedEntry(stored: StoredEntry): LedgerEntry {
  if (stored.memo === undefined && !stored.withheld) return stored;
  const { memo: _, withheld: __, ...entry } = stored;
  return {
    ...entry,
    before: masked(stored, entry.before, AS_IT_WAS),
    left: masked(stored, entry.left, AS_LEFT),
  };
}

/** Puts a mask in place of each value that must not leave the node. */
export function masked({ thing, withheld }: StoredEntry, state: ThingState, mask: string): ThingState {
  const aspects = (withheld && thingKindOf(thing)?.privateAspects?.filter((aspect) => aspect in state)) || [];
  return { ...state, ...Object.fromEntries(aspects.map((aspect) => [aspect, mask])) };
}
