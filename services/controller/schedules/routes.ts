import Type from "typebox";
import { PageOf, PageQuery } from "../../../shared/protocol/api/common.ts";
import { CreateScheduleBody, ScheduledNode, ScheduleView } from "../../../shared/protocol/api/schedules.ts";
import { SCHEDULES } from "../../../shared/store/records/schedules.ts";
import { reaches } from "../access/caller.ts";
import type { App } from "../http/app.ts";
import { pageOf } from "../http/paging.ts";
import { coveredNames, type ScheduleSources, viewScheduledNodes } from "./nodes.ts";
import { changeSchedule, createSchedule, findSchedule, viewSchedule } from "./records.ts";

const params = Type.Object({ name: Type.String() });
const querystring = Type.Object(PageQuery);
const response = { 200: ScheduleView };

export function scheduleRoutes(app: App, sources: ScheduleSources): void {
  changingRoutes(app, sources);
  readingRoutes(app, sources);
}

function changingRoutes(app: App, sources: ScheduleSources): void {
  const config = { access: "operator" } as const;
  app.post(
    "/v1/schedules",
    { config, schema: { summary: "Create a schedule", body: CreateScheduleBody, response } },
    async ({ caller, body }) => viewSchedule(await createSchedule(sources, caller, body)),
  );
  for (const [method, url, change, summary] of [
    ["POST", "/v1/schedules/:name/pause", "pause", "Stop a schedule from queueing runs"],
    ["POST", "/v1/schedules/:name/resume", "resume", "Resume a paused schedule"],
    ["DELETE", "/v1/schedules/:name", "delete", "Delete a schedule"],
  ] as const) {
    app.route({
      method,
      url,
      config,
      schema: { summary, params, response },
      handler: async (request) =>
        viewSchedule(await changeSchedule(sources.store, request.caller, request.params.name, change)),
    });
  }
}

function readingRoutes(app: App, sources: ScheduleSources): void {
  const { store, inventory } = sources;
  const config = { access: "viewer" } as const;
  app.get(
    "/v1/schedules",
    { config, schema: { summary: "List schedules", querystring, response: { 200: PageOf(ScheduleView) } } },
    async ({ caller, query }) => {
      const all = [...(await store.all(SCHEDULES)).values()].filter(({ environment }) =>
        reaches(caller, environment),
      );
      return pageOf(all.map(viewSchedule), ({ name }) => name, query);
    },
  );
  app.get(
    "/v1/schedules/:name",
    { config, schema: { summary: "A schedule", params, response } },
    async (request) =>
      viewSchedule((await findSchedule(store, request.caller, request.params.name)).schedule),
  );
  app.get(
    "/v1/schedules/:name/nodes",
    {
      config,
      schema: {
        summary: "A schedule's nodes, with their drift and their next scheduled time",
        params,
        querystring,
        response: { 200: PageOf(ScheduledNode) },
      },
    },
    async (request) => {
      const { schedule } = await findSchedule(store, request.caller, request.params.name);
      const names = await coveredNames(inventory, schedule, await inventory.nodes());
      const page = pageOf(names, (name) => name, request.query);
      return { ...page, items: await viewScheduledNodes(sources, schedule, page.items) };
    },
  );
}
