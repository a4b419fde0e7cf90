import { type Configuration, tagsOf } from "../../../shared/protocol/nodes/configuration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { describeBadEntry, runListEntry } from "../../../shared/protocol/nodes/run-list.ts";

export interface InsertionPoint {
  readonly after?: string;
  readonly before?: string;
}

/** Entries are separated by commas or white space, as for knife. */
export function runListEntries(words: readonly string[]): string[] {
  return words.flatMap((word) => word.match(/[^,\s]+/g) ?? []).map(entryOf);
}

export function entryOf(text: string): string {
  const entry = runListEntry(text);
  if (entry === undefined) throw new UserError(describeBadEntry(text));
  return entry;
}

/** Entries that the list already has stay where they are, unless an insertion point is given. */
export function addEntries(
  list: readonly string[],
  entries: readonly string[],
  { after, before }: InsertionPoint,
): string[] {
  const anchor = after ?? before;
  if (anchor === undefined) return [...new Set([...list, ...entries])];
  if (!list.includes(anchor)) throw new UserError(`Its run list has no ${anchor}, so nothing was added.`);
  const moved = entries.filter((entry) => entry !== anchor);
  const rest = list.filter((entry) => !moved.includes(entry));
  const at = rest.indexOf(anchor) + (after === undefined ? 0 : 1);
  return [...rest.slice(0, at), ...moved, ...rest.slice(at)];
}

/** A selector could not name a tag with a comma in it, so commas separate tags. */
export function tagsIn(words: readonly string[]): string[] {
  return words.flatMap((word) => word.split(",").map((tag) => tag.trim())).filter((tag) => tag !== "");
}

export function addTags(configuration: Configuration, tags: readonly string[]): Configuration {
  const { tags: had = [] } = configuration.normal;
  if (!Array.isArray(had))
    throw new UserError("Its normal.tags is not a list; fix that with 'mosa node edit'.");
  return { ...configuration, normal: { ...configuration.normal, tags: [...new Set([...had, ...tags])] } };
}

export function removeTags(configuration: Configuration, tags: readonly string[]): Configuration {
  const had = tagsOf(configuration);
  const kept = had.filter((tag) => !tags.includes(tag));
  return kept.length === had.length
    ? configuration
    : { ...configuration, normal: { ...configuration.normal, tags: kept } };
}
