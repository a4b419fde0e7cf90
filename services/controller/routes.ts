import type { Log } from "../../shared/support/log.ts";
import { guardRoutes } from "./access/guard.ts";
import { accessRoutes } from "./access/routes.ts";
import type { FloodControl } from "./agents/flood-control.ts";
import { installerRoutes } from "./agents/installer.ts";
import { agentRoutes } from "./agents/routes.ts";
import type { AgentSessions } from "./agents/sessions.ts";
import { backupRoutes } from "./backup/routes.ts";
import type { Components } from "./components.ts";
import { dashboardRoutes } from "./dashboard/routes.ts";
import type { App } from "./http/app.ts";
import { metricsRoutes, timeRequests } from "./metrics/routes.ts";
import { nodeDocumentRoutes } from "./node-documents/routes.ts";
import { nodeRoutes } from "./nodes/routes.ts";
import { NodeSummaries } from "./nodes/summaries.ts";
import { describeApi } from "./openapi/routes.ts";
import { healthRoutes } from "./presence/routes.ts";
import { previewRoutes } from "./previews/routes.ts";
import { replayRoutes } from "./replay/routes.ts";
import { revisionRoutes } from "./revisions/routes.ts";
import { rolloutRoutes } from "./rollouts/routes.ts";
import { runRoutes } from "./runs/routes.ts";
import { scheduleRoutes } from "./schedules/routes.ts";
import { secretRoutes } from "./secrets/routes.ts";
import type { ControllerSettings } from "./settings.ts";

/** Adds every feature's routes. Each feature's parameter type lists what it uses. */
export async function addRoutes(
  app: App,
  components: Components,
  agents: { readonly sessions: AgentSessions; readonly floodControl: FloodControl },
  settings: ControllerSettings,
  log: Log,
): Promise<void> {
  const { store, content, inventory, presence, metrics, transport } = components;
  const { dataDirectory, staleAfterMs, allowNodeEdits, chefOrganization, nodeBodyBytes } = settings;
  const summaries = new NodeSummaries({ store, inventory, presence, staleAfterMs });

  timeRequests(app, metrics);
  guardRoutes(app, store, log);
  await describeApi(app);

  healthRoutes(app, presence);
  metricsRoutes(app, { ...components, summaries, isPublic: settings.publicMetrics });
  accessRoutes(app, { ...components, fingerprint: transport.fingerprint });
  secretRoutes(app, { store, dataDirectory });
  nodeRoutes(app, { ...components, staleAfterMs });
  nodeDocumentRoutes(app, { ...components, allowNodeEdits, chefOrganization, nodeBodyBytes });
  revisionRoutes(app, { store, content });
  runRoutes(app, components);
  replayRoutes(app, components);
  scheduleRoutes(app, { store, inventory, presence });
  previewRoutes(app, components);
  rolloutRoutes(app, { ...components, hasWebhook: settings.webhook !== undefined });
  dashboardRoutes(app, { ...components, summaries });
  backupRoutes(app, { ...components, dataDirectory, log });
  agentRoutes(app, { ...components, ...agents });
  installerRoutes(app);
}
