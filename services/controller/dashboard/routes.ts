import Type from "typebox";
import { SelectorText, timestamp } from "../../../shared/protocol/api/common.ts";
import { type FleetNode, RunGraph } from "../../../shared/protocol/api/dashboard.ts";
import { RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import type { RolloutStore } from "../../../shared/store/rollout-store.ts";
import type { Store } from "../../../shared/store/store.ts";
import { reaches } from "../access/caller.ts";
import type { App } from "../http/app.ts";
import type { NodeSummaries, NodeSummary } from "../nodes/summaries.ts";
import { openRollouts } from "../rollouts/reading.ts";
import { findRun } from "../runs/reading.ts";
import { RunParams } from "../runs/routes.ts";
import type { RunReader } from "../runs/views.ts";
import { pageRoutes } from "./pages.ts";
import { readRunGraph } from "./run-graph.ts";
import { sendUnlessKnown } from "./sending.ts";

interface Dependencies extends RunReader {
  readonly store: Store;
  readonly rolloutStore: RolloutStore;
  readonly summaries: NodeSummaries;
}

export function dashboardRoutes(app: App, deps: Dependencies): void {
  const { store, content, runHistory, rolloutStore, summaries } = deps;
  const config = { access: "viewer" } as const;
  pageRoutes(app);

  app.get(
    "/ui/data/fleet",
    { config, schema: { summary: "For the dashboard only: every node, in brief" } },
    async ({ caller }, reply) => {
      const nodes = (await summaries.visibleTo(caller)).map(inBrief);
      return sendUnlessKnown(reply.type("application/json"), JSON.stringify(nodes));
    },
  );

  app.get(
    "/ui/data/matches",
    {
      config,
      schema: {
        summary: "For the dashboard only: the names that a selector matches",
        querystring: Type.Object({ select: SelectorText }),
        response: { 200: Type.Array(Type.String()) },
      },
    },
    async ({ caller, query }) => (await summaries.visibleTo(caller, query.select)).map(({ name }) => name),
  );

  app.get(
    "/ui/data/open-rollouts",
    {
      config,
      schema: {
        summary: "For the dashboard only: the rollouts that are running, paused or halted",
        response: { 200: Type.Array(RolloutSummary) },
      },
    },
    async ({ caller }) =>
      (await openRollouts(rolloutStore))
        .filter(({ environment }) => reaches(caller, environment))
        .sort((a, b) => b.startedAt.localeCompare(a.startedAt)),
  );

  app.get(
    "/ui/data/runs/:id/graph",
    {
      config,
      schema: {
        summary: "For the dashboard only: a run's steps, their order and their source",
        params: RunParams,
        response: { 200: RunGraph },
      },
    },
    async ({ caller, params }) => readRunGraph(store, content, await findRun(runHistory, caller, params.id)),
  );
}

function inBrief({ name, environment, tags, state, isConnected, runs, checkedAt }: NodeSummary): FleetNode {
  const checked = checkedAt === undefined ? null : timestamp(checkedAt);
  return { name, environment, tags, state, connected: isConnected, busy: runs > 0, checkedAt: checked };
}
