import type { TypeBoxTypeProvider } from "@fastify/type-provider-typebox";
import websocket from "@fastify/websocket";
import Fastify from "fastify";
import { LIMITS } from "../../shared/protocol/limits.ts";
import { guardRoutes } from "./access/guard.ts";
import { accessRoutes } from "./access/routes.ts";
import { installerRoutes } from "./agents/installer.ts";
import { agentRoutes } from "./agents/routes.ts";
import type { Sessions } from "./agents/sessions.ts";
import { backupRoutes } from "./backup/routes.ts";
import type { Context } from "./context.ts";
import { dashboardRoutes } from "./dashboard/routes.ts";
import { metricsRoutes, timeRequests } from "./metrics/routes.ts";
import { nodeRoutes } from "./nodes/routes.ts";
import { previewRoutes } from "./previews/routes.ts";
import { replayRoutes } from "./replay/routes.ts";
import { revisionRoutes } from "./revisions/routes.ts";
import { rolloutRoutes } from "./rollouts/routes.ts";
import { runRoutes } from "./runs/routes.ts";
import { scheduleRoutes } from "./schedules/routes.ts";
import { secretRoutes } from "./secrets/routes.ts";
import type { App } from "./http/app-type.ts";
import { describeApi } from "./http/description.ts";
import { answerErrors } from "./http/errors.ts";
import { healthRoutes } from "./http/health.ts";
import { compileValidator } from "./http/validation.ts";

export async function buildApp(context: Context, sessions: Sessions): Promise<App> {
  const app = Fastify({
    https: context.transport.tls?.first ?? null,
    bodyLimit: LIMITS.requestBodyBytes,
    routerOptions: { maxParamLength: 1024, ignoreTrailingSlash: true, ignoreDuplicateSlashes: true },
    forceCloseConnections: true,
    // Attributes and facts may have any key, and are only ever read as own properties.
    onProtoPoisoning: "ignore",
    onConstructorPoisoning: "ignore",
  }).withTypeProvider<TypeBoxTypeProvider>();
  app.setValidatorCompiler(compileValidator);
  // Response schemas type the handlers and describe the API; they filter nothing.
  app.setSerializerCompiler(() => (body) => JSON.stringify(body));
  answerErrors(app, context.log);
  // Before any hook that can refuse a request: only its own hooks close the socket of a refused upgrade.
  await app.register(websocket, { options: { maxPayload: LIMITS.agentMessageBytes } });
  timeRequests(app, context);
  guardRoutes(app, context);
  await describeApi(app);

  healthRoutes(app, context);
  metricsRoutes(app, context);
  accessRoutes(app, context);
  secretRoutes(app, context);
  nodeRoutes(app, context);
  revisionRoutes(app, context);
  runRoutes(app, context);
  replayRoutes(app, context);
  scheduleRoutes(app, context);
  previewRoutes(app, context);
  rolloutRoutes(app, context);
  dashboardRoutes(app, context);
  backupRoutes(app, context);
  agentRoutes(app, context, sessions);
  installerRoutes(app);
  return app;
}
