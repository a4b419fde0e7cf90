import { DEFAULT_PAGE_SIZE, type Page } from "../../../shared/protocol/api/common.ts";

/** One page of a list that is wholly in memory, in the order of its keys. */
export function pageOf<T>(
  all: readonly T[],
  keyOf: (item: T) => string,
  { limit = DEFAULT_PAGE_SIZE, cursor = "" }: { readonly limit?: number; readonly cursor?: string },
): Page<T> {
  const rest = all.filter((item) => keyOf(item) > cursor).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const items = rest.slice(0, limit);
  const last = items.at(-1);
  return { items, next: last !== undefined && rest.length > limit ? keyOf(last) : null };
}

/** A key for `pageOf`. */
export function newestFirst({ startedAt, id }: { readonly startedAt: number; readonly id: string }): string {
  return `${Number.MAX_SAFE_INTEGER - startedAt}:${id}`;
}
