import Type from "typebox";
import { NodeName, PageOf, PageQuery, WaitUntil } from "../../../shared/protocol/api/common.ts";
import {
  LiveOutput,
  PlanView,
  QueuedRuns,
  QueueRunsBody,
  RunState,
  RunSummary,
  RunView,
} from "../../../shared/protocol/api/runs.ts";
import { disclosedPlan } from "../../../shared/protocol/disclosure.ts";
import { isFinal, type Run } from "../../../shared/protocol/run.ts";
import type { LiveRuns } from "../../../shared/store/live-runs.ts";
import type { Notifier } from "../../../shared/store/notifier.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { type Caller, reaches } from "../access/caller.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import { findRun, readDiffs, readPlan } from "./reading.ts";
import { queueRequestedRuns, type RunRequester } from "./requested.ts";
import { type RunReader, summarizeRun, summarizeRuns, viewRun } from "./views.ts";

interface Dependencies extends RunRequester, RunReader {
  readonly liveRuns: LiveRuns;
  readonly notifier: Notifier;
}

export const RunParams = Type.Object({ id: Type.String() });

const WaitMs = WaitUntil("the run has ended");

export function runRoutes(app: App, deps: Dependencies): void {
  changingRoutes(app, deps);
  listingRoute(app, deps);
  detailRoutes(app, deps);
}

function changingRoutes(app: App, deps: Dependencies): void {
  const config = { access: "operator" } as const;
  app.post(
    "/v1/runs",
    {
      config,
      schema: { summary: "Queue a run on each node", body: QueueRunsBody, response: { 200: QueuedRuns } },
    },
    ({ caller, body }) => queueRequestedRuns(deps, caller, body),
  );

  app.post(
    "/v1/runs/:id/cancel",
    { config, schema: { summary: "Cancel a run", params: RunParams, response: { 200: RunSummary } } },
    async ({ caller, params: { id } }) => {
      const run = await findRun(deps.runHistory, caller, id);
      if (isFinal(run.state)) throw new HttpError(409, `Run ${id} has ended already, as ${run.state}.`);
      const entry = { by: caller.name, action: "run.cancel", subject: id, environment: run.environment };
      const cancelled = await deps.runQueue.cancel(id, `Cancelled by ${caller.name}.`, {
        alongside: (transaction) => audit(transaction, entry),
      });
      return summarizeRun(deps.store, cancelled ?? run);
    },
  );
}

function listingRoute(app: App, { store, runHistory }: RunReader): void {
  const querystring = Type.Object({
    ...PageQuery,
    node: Type.Optional(NodeName),
    state: Type.Optional(RunState),
    rollout: Type.Optional(Type.String()),
  });
  app.get(
    "/v1/runs",
    {
      config: { access: "viewer" },
      schema: { summary: "List runs, newest first", querystring, response: { 200: PageOf(RunSummary) } },
    },
    async ({ caller, query }) => {
      const wanted = (run: Run): boolean =>
        reaches(caller, run.environment) &&
        (query.state ?? run.state) === run.state &&
        (query.rollout ?? run.rollout) === run.rollout;
      const { items, next } = await runHistory.list(query, wanted);
      return { items: await summarizeRuns(store, items), next };
    },
  );
}

function detailRoutes(app: App, deps: Dependencies): void {
  const { runHistory, liveRuns, content, notifier } = deps;
  const config = { access: "viewer" } as const;
  const runWhenEnded = (caller: Caller, id: string, waitMs = 0): Promise<Run> =>
    notifier.watch(
      "run",
      id,
      waitMs,
      () => findRun(runHistory, caller, id),
      (run) => isFinal(run.state),
    );

  app.get(
    "/v1/runs/:id",
    {
      config,
      schema: {
        summary: "A run and its steps",
        params: RunParams,
        querystring: Type.Object({ waitMs: WaitMs }),
        response: { 200: RunView },
      },
    },
    async ({ caller, params, query }) => viewRun(deps, await runWhenEnded(caller, params.id, query.waitMs)),
  );

  app.get(
    "/v1/runs/:id/plan",
    { config, schema: { summary: "A run's plan", params: RunParams, response: { 200: PlanView } } },
    async ({ caller, params }) => {
      const run = await findRun(runHistory, caller, params.id);
      const [plan, diffs] = await Promise.all([readPlan(content, run), readDiffs(content, run)]);
      if (plan === undefined) throw new HttpError(404, `Run ${params.id} has no plan.`);
      return disclosedPlan(plan, diffs);
    },
  );

  app.get(
    "/v1/runs/:id/output",
    {
      config,
      schema: {
        summary: "A run's output as it came, kept for an hour",
        params: RunParams,
        querystring: Type.Object({
          after: Type.Optional(Type.Integer({ minimum: 0, maximum: 1e9 })),
          waitMs: WaitMs,
        }),
        response: { 200: LiveOutput },
      },
    },
    async ({ caller, params, query: { after = 0, waitMs } }) => {
      const run = await runWhenEnded(caller, params.id, waitMs);
      const chunks = await liveRuns.readOutput(run.id, after);
      return { chunks, next: after + chunks.length, ended: isFinal(run.state) };
    },
  );
}
