import type { VNode } from "preact";
import type { RunView } from "../../../shared/protocol/api/runs.ts";
import { hrefs } from "../app/location.ts";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { Icon } from "../components/icon.tsx";
import { withoutColours } from "../components/format.ts";

const LAST_LINES = 4;

/** The last lines of output of a run's failed step, and a link to it. */
export function FailureExcerpt({ run }: { readonly run: string }): VNode | undefined {
  const view = useLive<RunView>(url`/v1/runs/${run}`, Infinity).value;
  if (view === undefined) return undefined;
  const step = view.steps.find(({ state }) => state === "failed" || state === "interrupted");
  const lastLines = withoutColours(step?.output ?? "")
    .trimEnd()
    .split("\n")
    .slice(-LAST_LINES)
    .join("\n");
  return (
    <>
      {lastLines !== "" && <pre class="code wrapped">{lastLines}</pre>}
      <a class="next-link" href={hrefs.run(run)}>
        {step ? "Open the failing step" : "Open the run"} on {view.node} <Icon name="chevron" />
      </a>
    </>
  );
}
