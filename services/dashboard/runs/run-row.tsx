import type { VNode } from "preact";
import type { RunSummary } from "../../../shared/protocol/api/runs.ts";
import { RUN_KINDS } from "../../../shared/protocol/run-kinds.ts";
import { STEP_STATES } from "../../../shared/protocol/step-result.ts";
import { hrefs } from "../app/location.ts";
import type { State } from "../components/state-styles.ts";
import { Status } from "../components/state.tsx";
import { Ago, Elapsed } from "../components/time.tsx";
import { number } from "../components/format.ts";

export function shownState({ kind, state }: RunSummary): State {
  return state === "changed" ? RUN_KINDS[kind].changedMeans : state;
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
            {RUN_KINDS[kind].title} on {node}
          </b>{" "}
          <span class="quiet">by {by}</span>
        </span>
        <small>{reason ?? (RUN_KINDS[kind].convergesNode && steps)}</small>
      </span>
      <span class="quiet when">{startedAt && <Elapsed from={startedAt} to={endedAt} />}</span>
      <span class="quiet when">
        <Ago at={queuedAt} />
      </span>
    </a>
  );
}
