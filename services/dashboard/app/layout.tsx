import type { VNode } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import { useSession } from "../data/session.ts";
import { FleetPage } from "../fleet/fleet-page.tsx";
import { NodePage } from "../nodes/node-page.tsx";
import { Icon } from "../components/icon.tsx";
import { Empty } from "../components/page.tsx";
import { RolloutPage } from "../rollouts/rollout-page.tsx";
import { useOpenRollouts } from "../rollouts/rollout-rows.tsx";
import { RolloutsPage } from "../rollouts/rollouts-page.tsx";
import { RunPage } from "../runs/run-page.tsx";
import { RunsPage } from "../runs/runs-page.tsx";
import { HOME, hrefs, useLocation } from "./location.ts";
import { ThemeContext } from "./theme.ts";

interface Props {
  readonly onToggleTheme: () => void;
  readonly onSignOut: () => void;
}

export function Layout({ onToggleTheme, onSignOut }: Props): VNode {
  const { pathname, searchParams } = useLocation();
  const { caller } = useSession();
  const otherTheme = useContext(ThemeContext) === "dark" ? "light" : "dark";
  const segments = pathname.slice(HOME.length).split("/").map(decodeURIComponent);
  const main = useRef<HTMLElement>(null);
  // As after loading a page, keyboard and screen reader focus moves to the top of the new view.
  useEffect(() => main.current?.focus({ preventScroll: true }), [segments[0], segments[1]]);

  return (
    <>
      <header class="top">
        <a class="brand" href={HOME} aria-label="Mosa">
          <img src="/ui/icon.svg" alt="" width="22" height="22" />
          <span>Mosa</span>
        </a>
        <Sections current={segments[0] ?? ""} />
        <span class="caller" title={`Environments: ${caller.environments?.join(", ") ?? "all"}`}>
          {caller.name !== caller.role && caller.name} <span class="tag">{caller.role}</span>
        </span>
        <button
          class="button bare"
          onClick={onToggleTheme}
          aria-label={`Use the ${otherTheme} theme`}
          title={`Use the ${otherTheme} theme`}
        >
          <Icon name={otherTheme} />
        </button>
        <button class="button bare" onClick={onSignOut} aria-label="Sign out" title="Sign out">
          <Icon name="sign-out" />
        </button>
      </header>
      <main class="page" ref={main} tabIndex={-1}>
        {viewAt(segments, searchParams)}
      </main>
    </>
  );
}

function Sections({ current }: { readonly current: string }): VNode {
  const halted = useOpenRollouts().filter(({ state }) => state === "halted").length;
  const ariaCurrent = (...sections: string[]): "page" | undefined =>
    sections.includes(current) ? "page" : undefined;
  return (
    <nav aria-label="Sections">
      <a href={HOME} aria-current={ariaCurrent("", "nodes")}>
        Fleet
      </a>
      <a href={hrefs.rollouts} aria-current={ariaCurrent("rollouts")}>
        Rollouts
        {halted > 0 && (
          <span class="halted-count" title={`${halted} halted`}>
            {halted}
            <span class="visually-hidden"> halted</span>
          </span>
        )}
      </a>
      <a href={hrefs.runs} aria-current={ariaCurrent("runs")}>
        Runs
      </a>
    </nav>
  );
}

function viewAt([section, id, tab]: readonly string[], query: URLSearchParams): VNode {
  if (section === "") return <FleetPage query={query} />;
  if (section === "nodes" && id) return <NodePage key={id} name={id} tab={tab} query={query} />;
  if (section === "rollouts") return id ? <RolloutPage key={id} id={id} /> : <RolloutsPage query={query} />;
  if (section === "runs") return id ? <RunPage key={id} id={id} query={query} /> : <RunsPage query={query} />;
  return (
    <Empty title="There is no such page">
      <a href={HOME}>Go to the fleet</a>
    </Empty>
  );
}
