import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { hrefs } from "../app/location.ts";
import { number } from "./words.ts";

interface FirstFewProps<T> {
  readonly items: readonly T[];
  readonly few: number;
  readonly children: (item: T) => ComponentChildren;
}

/** The start of a list that may be very long, and a button for more of it. */
export function FirstFew<T>({ items, few, children }: FirstFewProps<T>): VNode {
  const [limit, setLimit] = useState(few);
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
      <FirstFew items={names} few={8}>
        {(name) => (
          <a class="tag" key={name} href={hrefs.node(name)}>
            {name}
          </a>
        )}
      </FirstFew>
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
