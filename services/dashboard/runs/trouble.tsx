import type { VNode } from "preact";
import type { RunView } from "../../../shared/protocol/api/runs.ts";
import { hrefs } from "../app/location.ts";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { Icon } from "../parts/icon.tsx";
import { withoutColours } from "../parts/words.ts";

const LAST_LINES = 4;

/** The last words of the step that failed in a run, which mostly say it all, and the way to that step. */
export function Trouble({ run }: { readonly run: string }): VNode | undefined {
  const view = useLive<RunView>(url`/v1/runs/${run}`, Infinity).value;
  if (view === undefined) return undefined;
  const step = view.steps.find(({ state }) => state === "failed" || state === "interrupted");
  const lastWords = withoutColours(step?.output ?? "")
    .trimEnd()
    .split("\n")
    .slice(-LAST_LINES)
    .join("\n");
  return (
    <>
      {lastWords !== "" && <pre class="code wrapped">{lastWords}</pre>}
      <a class="onward" href={hrefs.run(run)}>
        {step ? "Open the failing step" : "Open the run"} on {view.node} <Icon name="onward" />
      </a>
    </>
  );
}
