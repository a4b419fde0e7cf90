import { useEffect, useState } from "preact/hooks";
import { url } from "../data/api.ts";

export const HOME = "/ui/";

/** The URL of each view. */
export const hrefs = {
  fleet: (search = ""): string => (search === "" ? HOME : url`/ui/?q=${search}`),
  node: (name: string, tab?: string): string => url`/ui/nodes/${name}` + (tab ? `/${tab}` : ""),
  rollouts: "/ui/rollouts",
  rollout: (id: string): string => url`/ui/rollouts/${id}`,
  runs: "/ui/runs",
  run: (id: string): string => url`/ui/runs/${id}`,
};

export function navigate(href: string): void {
  history.pushState(null, "", href);
  dispatchEvent(new PopStateEvent("popstate"));
  scrollTo(0, 0);
}

/** Keeps a view's own state in its URL, without a new entry in the history. */
export function setQuery(changes: Readonly<Record<string, string | undefined>>): void {
  const next = new URL(location.href);
  for (const [key, value] of Object.entries(changes)) {
    if (value) next.searchParams.set(key, value);
    else next.searchParams.delete(key);
  }
  history.replaceState(null, "", next);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** The current URL. While this hook is mounted, links within the dashboard navigate without a page load. */
export function useLocation(): URL {
  const [current, setCurrent] = useState(() => new URL(location.href));
  useEffect(() => {
    const listening = new AbortController();
    addEventListener("popstate", () => setCurrent(new URL(location.href)), { signal: listening.signal });
    addEventListener("click", followLink, { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return current;
}

function followLink(event: MouseEvent): void {
  const href = event.target instanceof Element ? event.target.closest("a")?.getAttribute("href") : undefined;
  if (!href?.startsWith(HOME) || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(href);
}
