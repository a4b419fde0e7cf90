import { prometheusContentType } from "prom-client";
import Type from "typebox";
import { SelectorText } from "../../../shared/protocol/api/common.ts";
import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";
import { HttpError } from "../http/errors.ts";
import { TargetGroup, targetGroups } from "./discovery.ts";
import { renderFleetTotals } from "./fleet-totals.ts";
import { renderNodeSeries } from "./node-series.ts";
import { visibleCensus } from "./visible-census.ts";

const select = Type.Optional(SelectorText);

export function metricsRoutes(app: App, context: Context): void {
  const { metrics, settings } = context;
  app.get(
    "/metrics",
    {
      config: { access: settings.publicMetrics ? "public" : "metrics" },
      schema: { summary: "The fleet's totals and this controller's own metrics, for Prometheus" },
    },
    async ({ caller }, reply) => {
      if (!settings.publicMetrics && caller.environments !== undefined) {
        throw new HttpError(
          403,
          `These totals cover every environment, and the token '${caller.name}' does not.`,
        );
      }
      const texts = await Promise.all([renderFleetTotals(context), metrics.render()]);
      return reply.type(prometheusContentType).send(texts.join("\n"));
    },
  );

  app.get(
    "/metrics/nodes",
    {
      config: { access: "metrics" },
      schema: { summary: "Series for each node, for Prometheus", querystring: Type.Object({ select }) },
    },
    async ({ caller, query }, reply) => {
      const text = await renderNodeSeries(await visibleCensus(context, caller, query.select));
      return reply.type(prometheusContentType).send(text);
    },
  );

  const port = Type.Optional(
    Type.Integer({
      minimum: 1,
      maximum: 65_535,
      description: "List every node at this port, as for node_exporter",
    }),
  );
  app.get(
    "/v1/discovery/prometheus",
    {
      config: { access: "metrics" },
      schema: {
        summary: "The agents that serve metrics, for Prometheus's HTTP service discovery",
        querystring: Type.Object({ select, port }),
        response: { 200: Type.Array(TargetGroup) },
      },
    },
    async ({ caller, query }) => targetGroups(await visibleCensus(context, caller, query.select), query.port),
  );
}

export function timeRequests(app: App, { metrics }: Context): void {
  app.addHook("onResponse", (request, reply, done) => {
    const route = request.routeOptions.url;
    const labels =
      route === undefined ? { method: "other", route: "other" } : { method: request.method, route };
    metrics.requestAnswered({ ...labels, code: reply.statusCode }, reply.elapsedTime);
    done();
  });
}
