import { prometheusContentType } from "prom-client";
import Type from "typebox";
import { SelectorText } from "../../../shared/protocol/api/common.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import { TargetGroup, targetGroups } from "./discovery.ts";
import { type FleetSources, renderFleetTotals } from "./fleet-totals.ts";
import type { ControllerMetrics } from "./metrics.ts";
import { renderNodeSeries } from "./node-series.ts";

interface Dependencies extends FleetSources {
  readonly metrics: ControllerMetrics;
  /** Whether /metrics needs no token. */
  readonly isPublic: boolean;
}

const select = Type.Optional(SelectorText);

export function metricsRoutes(app: App, deps: Dependencies): void {
  const { metrics, summaries, isPublic } = deps;
  app.get(
    "/metrics",
    {
      config: { access: isPublic ? "public" : "metrics" },
      schema: { summary: "The fleet's totals and this controller's own metrics, for Prometheus" },
    },
    async ({ caller }, reply) => {
      if (!isPublic && caller.environments !== undefined) {
        throw new HttpError(
          403,
          `These totals cover every environment, and the token '${caller.name}' does not.`,
        );
      }
      const texts = await Promise.all([renderFleetTotals(deps), metrics.render()]);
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
      const text = await renderNodeSeries(await summaries.visibleTo(caller, query.select));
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
    async ({ caller, query }) => targetGroups(await summaries.visibleTo(caller, query.select), query.port),
  );
}

export function timeRequests(app: App, metrics: ControllerMetrics): void {
  app.addHook("onResponse", (request, reply, done) => {
    const route = request.routeOptions.url;
    const labels =
      route === undefined ? { method: "other", route: "other" } : { method: request.method, route };
    metrics.requestAnswered({ ...labels, code: reply.statusCode }, reply.elapsedTime);
    done();
  });
}
