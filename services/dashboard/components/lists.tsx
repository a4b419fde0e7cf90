import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { hrefs } from "../app/location.ts";
import { number } from "./format.ts";

interface TruncatedListProps<T> {
  readonly items: readonly T[];
  readonly initial: number;
  readonly children: (item: T) => ComponentChildren;
}

/** The start of a list that may be very long, and a button for more of it. */
export function TruncatedList<T>({ items, initial, children }: TruncatedListProps<T>): VNode {
  const [limit, setLimit] = useState(initial);
  return (
    <>
      {items.slice(0, limit).map(children)}
      {items.length > limit && (
        <button class="more" onClick={() => setLimit(limit * 10)}>
          and {number(items.length - limit)} more
        </button>
      )}
    </>
  );
}

export function NodeNames({ names }: { readonly names: readonly string[] }): VNode {
  return (
    <span class="names">
      <TruncatedList items={names} initial={8}>
        {(name) => (
          <a class="tag" key={name} href={hrefs.node(name)}>
            {name}
          </a>
        )}
      </TruncatedList>
    </span>
  );
}

/** Links between the pages of a list that is newest first. */
export function Pager({
  query,
  next,
}: {
  readonly query: URLSearchParams;
  readonly next: string | null;
}): VNode | null {
  const at = (cursor?: string): string => {
    const kept = [...query].filter(([key]) => key !== "cursor");
    return `${location.pathname}?${new URLSearchParams(cursor ? [...kept, ["cursor", cursor]] : kept)}`;
  };
  if (!query.has("cursor") && next === null) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {query.has("cursor") && (
        <a class="button" href={at()}>
          Newest
        </a>
      )}
      {next !== null && (
        <a class="button" href={at(next)}>
          Older
        </a>
      )}
    </nav>
  );
}

/** The part of a list route's query that asks for the page in the URL. */
export function pageQuery(query: URLSearchParams): string {
  const cursor = query.get("cursor");
  return new URLSearchParams({ limit: "30", ...(cursor ? { cursor } : {}) }).toString();
}
