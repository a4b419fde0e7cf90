import type { VNode } from "preact";
import type { RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import { shortCommit } from "../../../shared/protocol/commit.ts";
import { hrefs } from "../app/location.ts";
import { useLive } from "../data/live.ts";
import { Status } from "../components/state.tsx";
import { Ago } from "../components/time.tsx";
import { number, shortRevision } from "../components/format.ts";
import { ProgressBar, stateInWords } from "./progress.tsx";

export function RolloutRows({ rollouts }: { readonly rollouts: readonly RolloutSummary[] }): VNode {
  return (
    <ul class="rows rollout-rows">
      {rollouts.map((rollout) => {
        const { id, state, environment, revision, commit, by, reason, counts, startedAt } = rollout;
        const origin = commit
          ? `${shortCommit(commit)} ${commit.subject}`
          : `Revision ${shortRevision(revision)}`;
        return (
          <li key={id}>
            <a href={hrefs.rollout(id)}>
              <Status state={state}>{stateInWords(rollout)}</Status>
              <span class="subject">
                <b>Rollout to {environment}</b>
                <small>{reason ?? `${origin}, by ${by}`}</small>
              </span>
              <span class="progress">
                <ProgressBar rollout={rollout} />
                <small>
                  {number(counts.changed + counts.unchanged)} of {number(counts.total)}
                </small>
              </span>
              <span class="quiet when">
                <Ago at={startedAt} />
              </span>
            </a>
          </li>
        );
      })}
    </ul>
  );
}

/** The rollouts that are under way or wait for someone, if there are any. */
export function OpenRollouts(): VNode | null {
  const rollouts = useOpenRollouts();
  if (rollouts.length === 0) return null;
  return (
    <section class="card" aria-label="Open rollouts">
      <RolloutRows rollouts={rollouts} />
    </section>
  );
}

export function useOpenRollouts(): readonly RolloutSummary[] {
  return useLive<RolloutSummary[]>("/ui/data/open-rollouts", 1500).value ?? [];
}
