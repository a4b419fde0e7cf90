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
import { audit } from "../../../shared/store/records/audit.ts";
import { readLiveOutput, RUNS } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import { type Caller, demandReach, reaches } from "../access/caller.ts";
import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";
import { HttpError } from "../http/errors.ts";
import { listRuns } from "./listing.ts";
import { readPlan } from "./plans.ts";
import { cancelRun } from "./queueing.ts";
import { queueRequestedRuns } from "./requested.ts";
import { summarize, viewRun } from "./views.ts";

export const RunParams = Type.Object({ id: Type.String() });

const WaitMs = WaitUntil("the run has ended");

export function runRoutes(app: App, context: Context): void {
  changingRoutes(app, context);
  listingRoute(app, context);
  detailRoutes(app, context);
}

export async function findRun(store: Store, caller: Caller, id: string): Promise<Run> {
  const run = await store.get(RUNS, id);
  if (run === undefined) throw new HttpError(404, `There is no run '${id}'.`);
  demandReach(caller, run.environment);
  return run;
}

function changingRoutes(app: App, context: Context): void {
  const config = { access: "operator" } as const;
  app.post(
    "/v1/runs",
    {
      config,
      schema: { summary: "Queue a run on each node", body: QueueRunsBody, response: { 200: QueuedRuns } },
    },
    ({ caller, body }) => queueRequestedRuns(context, caller, body),
  );

  app.post(
    "/v1/runs/:id/cancel",
    { config, schema: { summary: "Cancel a run", params: RunParams, response: { 200: RunSummary } } },
    async ({ caller, params: { id } }) => {
      const run = await findRun(context.store, caller, id);
      if (isFinal(run.state)) throw new HttpError(409, `Run ${id} has ended already, as ${run.state}.`);
      const entry = { by: caller.name, action: "run.cancel", subject: id, environment: run.environment };
      const cancelled = await cancelRun(context, id, `Cancelled by ${caller.name}.`, {
        alongside: (transaction) => audit(transaction, entry),
      });
      return summarize(cancelled ?? run);
    },
  );
}

function listingRoute(app: App, { store }: Context): void {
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
      const { items, next } = await listRuns(store, query, wanted);
      return { items: items.map(summarize), next };
    },
  );
}

function detailRoutes(app: App, { store, doorbell }: Context): void {
  const config = { access: "viewer" } as const;
  const runWhenEnded = (caller: Caller, id: string, waitMs = 0): Promise<Run> =>
    doorbell.watch(
      "run",
      id,
      waitMs,
      () => findRun(store, caller, id),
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
    async ({ caller, params, query }) => viewRun(store, await runWhenEnded(caller, params.id, query.waitMs)),
  );

  app.get(
    "/v1/runs/:id/plan",
    { config, schema: { summary: "A run's plan", params: RunParams, response: { 200: PlanView } } },
    async ({ caller, params }) => {
      const plan = await readPlan(store, await findRun(store, caller, params.id));
      if (plan === undefined) throw new HttpError(404, `Run ${params.id} has no plan.`);
      return disclosedPlan(plan);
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
      const chunks = await readLiveOutput(store, run.id, after);
      return { chunks, next: after + chunks.length, ended: isFinal(run.state) };
    },
  );
}
