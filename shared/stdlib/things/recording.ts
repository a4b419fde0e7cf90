import type { Json } from "../../protocol/json.ts";
import type { LedgerEntry, ThingState } from "../../protocol/ledger.ts";
import { thingKindOf } from "./kinds.ts";
import { isReplaced } from "./restoring.ts";
import { differingAspects, isEquivalent, pickAspects, withChange, withoutAspects } from "./states.ts";

/** What an entry says of its thing's states. */
export type RecordedChange = Omit<LedgerEntry, "holders">;

/** A thing before and after one step. */
export interface SeenChange extends Pick<LedgerEntry, "thing" | "unsaved"> {
  readonly start: ThingState;
  readonly end: ThingState;
  /** Those of the aspects that the step declares. */
  readonly defaults: ThingState;
}

/** The aspects of a state that an entry has no earlier value for yet. */
export function unrecorded(entry: RecordedChange | undefined, state: ThingState): ThingState {
  if (entry === undefined) return state;
  if (isReplaced(entry)) return {};
  const existence = thingKindOf(entry.thing)?.existence?.aspect;
  return withoutAspects(
    state,
    Object.keys(entry.before).filter((aspect) => aspect !== existence),
  );
}

/** Adds a step's change to what is recorded. Undefined if the thing is now as it was before Mosa. */
export function withSeenChange(
  entry: RecordedChange | undefined,
  seen: SeenChange,
): RecordedChange | undefined {
  const { thing, start, end } = seen;
  const existence = [thingKindOf(thing)?.existence?.aspect ?? []].flat();
  const changed = differingAspects(start, end);
  const replaces = existence.some((aspect) => changed.includes(aspect));
  const found = replaces ? start : pickAspects(start, [...existence, ...changed]);
  const left: Record<string, Json> = replaces
    ? { ...end }
    : { ...pickAspects(end, existence), ...entry?.left };
  if (!replaces)
    for (const aspect of changed) left[aspect] = withChange(left[aspect], start[aspect], end[aspect] ?? null);
  return reduced({
    thing,
    before: entry && isReplaced(entry) ? entry.before : { ...found, ...entry?.before },
    left,
    defaults: { ...(replaces ? {} : entry?.defaults), ...seen.defaults },
    unsaved: entry?.unsaved ?? seen.unsaved,
  });
}

/** Stops recording some aspects, which then stay as they are. */
export function withoutRecordOf(
  entry: RecordedChange,
  aspects: readonly string[],
): RecordedChange | undefined {
  if (isReplaced(entry))
    return reduced({ ...entry, defaults: withoutAspects(entry.defaults ?? {}, aspects) });
  return reduced({ ...entry, before: withoutAspects(entry.before, aspects) });
}

/** Leaves out what makes no difference. */
function reduced(entry: RecordedChange): RecordedChange | undefined {
  const { thing, before, left, defaults = {}, unsaved } = entry;
  const differsFromLeft = (state: ThingState): string[] =>
    Object.keys(state).filter((aspect) => !isEquivalent(state[aspect], left[aspect]));
  const changed = differsFromLeft(before);
  const flaw = unsaved && changed.includes(unsaved.aspect) && { unsaved };
  if (isReplaced(entry)) {
    const unlike = differsFromLeft(defaults);
    return {
      thing,
      before,
      left,
      ...(unlike.length > 0 && { defaults: pickAspects(defaults, unlike) }),
      ...flaw,
    };
  }
  if (changed.length === 0) return undefined;
  const aspects = [thingKindOf(thing)?.existence?.aspect ?? [], changed].flat();
  return { thing, before: pickAspects(before, aspects), left: pickAspects(left, aspects), ...flaw };
}
