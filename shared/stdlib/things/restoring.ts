import type { Json } from "../../protocol/json.ts";
import type { Assessment, LedgerEntry, ThingState } from "../../protocol/ledger.ts";
import { thingKindOf } from "./kinds.ts";
import { isEquivalent, isSameValue, pickAspects, withChange } from "./states.ts";

// What taking a change back comes to. The pipeline, previews and the node all decide by these.

type Recorded = Pick<LedgerEntry, "thing" | "before" | "left" | "defaults" | "unsaved">;

/** Whether Mosa made it, deleted it, or put another type of thing in its place. */
export function isReplaced({ thing, before, left }: Recorded, kind = thingKindOf(thing)): boolean {
  const aspect = kind?.existence?.aspect;
  return aspect !== undefined && before[aspect] !== left[aspect];
}

export function isAbsent(thing: string, state: ThingState): boolean {
  const existence = thingKindOf(thing)?.existence;
  return existence !== undefined && state[existence.aspect] === existence.absent;
}

/** What each aspect returns to while the thing itself stays. */
export function restorableAspects(entry: Recorded, kind = thingKindOf(entry.thing)): ThingState {
  return isReplaced(entry, kind) ? (entry.defaults ?? {}) : entry.before;
}

/** The state that a removal aims at: of the whole thing, or of some aspects. */
export function earlierState(entry: Recorded, aspects: readonly string[] | undefined): ThingState {
  if (aspects === undefined) return entry.before;
  const existence = thingKindOf(entry.thing)?.existence?.aspect ?? [];
  return {
    ...pickAspects(entry.left, [existence].flat()),
    ...pickAspects(restorableAspects(entry), aspects),
  };
}

/** Like `earlierState`, with the members that others have added to a set since. */
export function targetState(
  entry: Recorded,
  aspects: readonly string[] | undefined,
  now: ThingState,
): ThingState {
  const target: Record<string, Json> = {};
  for (const [aspect, value] of Object.entries(earlierState(entry, aspects)))
    target[aspect] = withChange(now[aspect], entry.left[aspect], value);
  return target;
}

/** Whether a thing can be put back, given how it is now. */
export function assess(entry: Recorded, aspects: readonly string[] | undefined, now: ThingState): Assessment {
  const target = targetState(entry, aspects, now);
  const replaces = aspects === undefined && isReplaced(entry);
  const isRestored = (aspect: string): boolean => isEquivalent(now[aspect], target[aspect]);
  if (Object.keys(target).every(isRestored)) return { verdict: "restored" };
  // What Mosa only altered is gone with the thing.
  if (!replaces && isAbsent(entry.thing, now)) return { verdict: "restored" };
  const identity = isAbsent(entry.thing, target) ? thingKindOf(entry.thing)?.identifiedBy : undefined;
  const compared = identity ?? Object.keys(replaces ? { ...entry.left, ...target } : target);
  const isIntact = (aspect: string): boolean =>
    Array.isArray(now[aspect]) || isSameValue(now[aspect], entry.left[aspect]) || isRestored(aspect);
  if (!compared.every(isIntact)) return { verdict: "changed" };
  const { unsaved } = entry;
  if (unsaved && unsaved.aspect in target && (replaces || !isReplaced(entry)))
    return { verdict: "unsaved", reason: unsaved.reason };
  return { verdict: "removable" };
}
