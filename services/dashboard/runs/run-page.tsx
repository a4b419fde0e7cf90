import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { RunGraph } from "../../../shared/protocol/api/dashboard.ts";
import type { RunView } from "../../../shared/protocol/api/runs.ts";
import { RUN_KINDS } from "../../../shared/protocol/run-kinds.ts";
import { hrefs } from "../app/location.ts";
import { LeftBehindBanner } from "../components/left-behind.tsx";
import { url } from "../data/api.ts";
import { useLive } from "../data/live.ts";
import { Action } from "../components/action.tsx";
import { Diagnostics } from "../components/changes.tsx";
import { Banner } from "../components/banner.tsx";
import { Card, Empty, Heading, Loaded } from "../components/page.tsx";
import { Badge } from "../components/state.tsx";
import { Ago, Elapsed } from "../components/time.tsx";
import { CommitName } from "../components/commit.tsx";
import { shortRevision } from "../components/format.ts";
import { shownState } from "./run-row.tsx";
import { StageGraph } from "./stage-graph.tsx";
import { StepDetails } from "./step-details.tsx";
import { byRelevance, stagesOf } from "./steps.ts";
import { VerificationBanner } from "./verification.tsx";

export function RunPage({ id, query }: { readonly id: string; readonly query: URLSearchParams }): VNode {
  const live = useLive<RunView>(url`/v1/runs/${id}`, ({ endedAt }) => (endedAt === null ? 500 : Infinity));
  // A plan never changes, and is there by the time that the run applies it or ends.
  const mayHavePlan = live.value && (live.value.state === "applying" || live.value.endedAt !== null);
  const graph = useLive<RunGraph>(mayHavePlan ? url`/ui/data/runs/${id}/graph` : undefined, Infinity);
  return (
    <Loaded live={live}>
      {(run) => (
        <>
          <RunHeading run={run} />
          {run.reason !== null && <Banner state={run.state} title={run.reason} />}
          <VerificationBanner run={run} />
          <LeftBehindBanner all={run.leftBehind} />
          {run.diagnostics.length > 0 && (
            <Card title="Diagnostics">
              <div class="padded stack">
                <Diagnostics diagnostics={run.diagnostics} />
              </div>
            </Card>
          )}
          {mayHavePlan ? (
            <Loaded live={graph}>
              {(value) => <Steps run={run} graph={value} chosen={query.get("step")} />}
            </Loaded>
          ) : (
            <NoSteps run={run} />
          )}
        </>
      )}
    </Loaded>
  );
}

function RunHeading({ run }: { readonly run: RunView }): VNode {
  const { id, node, kind, by, revision, commit, rollout, queuedAt, startedAt, endedAt } = run;
  const cancel = (
    <Action
      label="Cancel run"
      kind="danger"
      question="Cancel this run?"
      perform={(api) => api.send("POST", url`/v1/runs/${id}/cancel`)}
    >
      A step that is running is stopped, and the rest are skipped. What has changed stays changed.
    </Action>
  );
  return (
    <Heading
      parent={[node, hrefs.node(node)]}
      title={`${RUN_KINDS[kind].title} on ${node}`}
      badge={<Badge state={shownState(run)} />}
      actions={endedAt === null && cancel}
    >
      <code>{id}</code>
      {rollout === null ? (
        <span>by {by}</span>
      ) : (
        <span>
          part of <a href={hrefs.rollout(rollout)}>rollout {rollout}</a>
        </span>
      )}
      {revision && (
        <span>
          revision <code>{shortRevision(revision)}</code>
        </span>
      )}
      {commit && <CommitName commit={commit} />}
      <Ago at={queuedAt} />
      {startedAt && (
        <span>
          {endedAt ? "took" : "running for"} <Elapsed from={startedAt} to={endedAt} />
        </span>
      )}
    </Heading>
  );
}

function Steps({
  run,
  graph,
  chosen,
}: {
  readonly run: RunView;
  readonly graph: RunGraph;
  readonly chosen: string | null;
}): VNode {
  const stages = useMemo(() => stagesOf(run, graph), [run, graph]);
  const selected = stages.flat().find(({ name }) => name === chosen) ?? byRelevance(stages.flat())[0];
  if (selected === undefined) return <NoSteps run={run} />;
  return (
    <>
      <Card title="Stages" aside={!RUN_KINDS[run.kind].executesPlan && "A dry run only plans these"}>
        <StageGraph stages={stages} gates={graph.gates} selected={selected} />
      </Card>
      <StepDetails
        run={run.id}
        step={selected}
        excerpt={graph.excerpts.find(({ place }) => place === selected.place)}
      />
    </>
  );
}

const WITHOUT_STEPS: Partial<Record<RunView["state"], readonly [title: string, text: string]>> = {
  queued: [
    "Waiting to start",
    "It starts once the runs before it have ended and the node's agent is connected.",
  ],
  observing: ["Observing the node", "The agent reports its facts, and answers what the policy asks."],
  evaluating: ["Making a plan", "A worker evaluates the policy. If this lasts, check that one is running."],
  unchanged: ["Nothing to do", "The node was already as its policy describes it."],
};

function NoSteps({ run }: { readonly run: RunView }): VNode {
  const [title, text] = WITHOUT_STEPS[run.state] ?? [
    "No step ran",
    "It ended without a plan, so the node was not touched.",
  ];
  return (
    <div class="card">
      <Empty title={title}>{text}</Empty>
    </div>
  );
}
