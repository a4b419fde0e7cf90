import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";

export function metricsRoutes(app: App, { metrics: { registry } }: Context): void {
  app.get(
    "/metrics",
    { config: { access: "metrics" }, schema: { summary: "Metrics for Prometheus" } },
    async (_, reply) => reply.type(registry.contentType).send(await registry.metrics()),
  );
}
