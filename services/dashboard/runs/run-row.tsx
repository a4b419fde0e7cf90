import type { VNode } from "preact";
import type { RunSummary } from "../../../shared/protocol/api/runs.ts";
import { STEP_STATES } from "../../../shared/protocol/step-result.ts";
import { hrefs } from "../app/location.ts";
import type { State } from "../parts/looks.ts";
import { Status } from "../parts/state.tsx";
import { Ago, Elapsed } from "../parts/time.tsx";
import { number } from "../parts/words.ts";

export const KINDS: Readonly<Record<RunSummary["kind"], string>> = {
  converge: "Run",
  "dry-run": "Dry run",
  command: "Hook or check",
};

/** A dry run ends as `changed` without changing anything, and so does a hook or a health check that passes. */
export function shownState({ kind, state }: RunSummary): State {
  if (state !== "changed" || kind === "converge") return state;
  return kind === "dry-run" ? "planned" : "passed";
}

export function RunRow({ run }: { readonly run: RunSummary }): VNode {
  const { id, node, kind, by, reason, tally, queuedAt, startedAt, endedAt } = run;
  const steps = STEP_STATES.flatMap((state) => (tally[state] ? `${number(tally[state])} ${state}` : [])).join(
    ", ",
  );
  return (
    <a href={hrefs.run(id)}>
      <Status state={shownState(run)} />
      <span class="subject">
        <span>
          <b>
            {KINDS[kind]} on {node}
          </b>{" "}
          <span class="quiet">by {by}</span>
        </span>
        <small>{reason ?? (kind === "converge" && steps)}</small>
      </span>
      <span class="quiet when">{startedAt && <Elapsed from={startedAt} to={endedAt} />}</span>
      <span class="quiet when">
        <Ago at={queuedAt} />
      </span>
    </a>
  );
}
