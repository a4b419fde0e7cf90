import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { HOME } from "../app/location.ts";
import type { ApiError } from "../data/api.ts";
import type { Live } from "../data/live.ts";
import { Icon } from "./icon.tsx";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Mosa`;
  }, [title]);
}

interface HeadingProps {
  readonly title: string;
  readonly parent?: readonly [label: string, href: string];
  readonly badge?: ComponentChildren;
  readonly actions?: ComponentChildren;
  /** Details of the subject, each in an element of its own. */
  readonly children?: ComponentChildren;
}

export function Heading({ title, parent, badge, actions, children }: HeadingProps): VNode {
  useTitle(title);
  return (
    <header class="heading">
      <div>
        {parent && (
          <a class="parent" href={parent[1]}>
            {parent[0]} <Icon name="chevron" />
          </a>
        )}
        <div class="title">
          <h1>{title}</h1>
          {badge}
        </div>
        {children && <p class="metadata">{children}</p>}
      </div>
      <div class="actions">{actions}</div>
    </header>
  );
}

interface CardProps {
  readonly title: string;
  readonly aside?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Card({ title, aside, children }: CardProps): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="aside">{aside}</div>
      </header>
      {children}
    </section>
  );
}

interface EmptyProps {
  readonly title: string;
  /** What to type to make something appear here. */
  readonly command?: string;
  readonly children?: ComponentChildren;
}

export function Empty({ title, command, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <h3>{title}</h3>
      {children && <p>{children}</p>}
      {command && <pre>{command}</pre>}
    </div>
  );
}

interface LoadedProps<T> {
  readonly live: Live<T>;
  readonly children: (value: T) => ComponentChildren;
}

/** Shows a live value, or why there is none. An old value stays in view under a warning. */
export function Loaded<T>({ live: { value, error }, children }: LoadedProps<T>): VNode {
  if (value === undefined)
    return error ? (
      <Failure error={error} />
    ) : (
      <div class="loading" role="progressbar" aria-label="Loading" />
    );
  return (
    <>
      {error && (
        <p class="outage" role="alert">
          <Icon name="offline" /> {error.message} This view is out of date. Trying again…
        </p>
      )}
      {children(value)}
    </>
  );
}

const FAILURE_TITLES: ReadonlyMap<number, string> = new Map([
  [403, "Your token does not reach this"],
  [404, "Not found"],
]);

function Failure({ error }: { readonly error: ApiError }): VNode {
  return (
    <div role="alert">
      <Empty title={FAILURE_TITLES.get(error.status) ?? "This cannot be loaded"}>
        {error.message} {error.isTransient ? "Trying again…" : <a href={HOME}>Go to the fleet</a>}
      </Empty>
    </div>
  );
}
