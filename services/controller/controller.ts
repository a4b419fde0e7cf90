import { UserError } from "../../shared/protocol/errors.ts";
import type { Log } from "../../shared/support/log.ts";
import { repeat, type Stoppable } from "../../shared/support/repeat.ts";
import { openDatabase } from "../../shared/store/database.ts";
import { describeOutage, isUnavailable } from "../../shared/store/errors.ts";
import { CONTROLLER_HEARTBEAT_MS } from "../../shared/store/records/presence.ts";
import { createFirstTokens } from "./access/first-tokens.ts";
import type { AgentDependencies } from "./agents/dependencies.ts";
import { FloodControl } from "./agents/flood-control.ts";
import { AgentSessions } from "./agents/sessions.ts";
import { startBackgroundWork } from "./background-work.ts";
import { type Components, openComponents } from "./components.ts";
import { createApp } from "./http/app.ts";
import { listen } from "./http/listen.ts";
import type { ControllerMetrics } from "./metrics/metrics.ts";
import { catchUpOnConnect } from "./rollouts/catch-up.ts";
import { addRoutes } from "./routes.ts";
import { answerKeyChecks } from "./secrets/rotation.ts";
import type { ControllerSettings } from "./settings.ts";
import { keepCertificateCurrent } from "./tls/transport.ts";

export interface Controller extends Stoppable {
  readonly url: string;
  readonly metrics: ControllerMetrics;
}

export async function startController(settings: ControllerSettings, log: Log): Promise<Controller> {
  const database = await openDatabase(settings.redis, log);
  try {
    return await serve(await openComponents(database, settings), settings, log);
  } catch (error) {
    await database.close();
    throw isUnavailable(error) ? new UserError(`Cannot use Redis: ${describeOutage(error)}.`) : error;
  }
}

async function serve(components: Components, settings: ControllerSettings, log: Log): Promise<Controller> {
  const { store, notifier, presence, transport, metrics } = components;
  const { dataDirectory } = settings;
  await createFirstTokens(store, dataDirectory, transport.fingerprint, log);
  answerKeyChecks({ store, dataDirectory }, notifier, presence.id, log);
  const floodControl = new FloodControl();
  const sessions = startSessions(components, floodControl, settings, log);
  const app = await createApp(transport.tls?.first, log);
  await addRoutes(app, components, { sessions, floodControl }, settings, log);
  const url = await listen(app, settings.listen, transport.tls !== undefined);
  const tasks = [
    sessions,
    repeat("The controller's heartbeat", CONTROLLER_HEARTBEAT_MS, log, () => presence.heartbeat()),
    keepCertificateCurrent(app.server, transport, log),
    await startBackgroundWork(components, settings, log),
  ];
  log.info({ fingerprint: transport.fingerprint, url }, "listening");
  return {
    url,
    metrics,
    stop: async () => {
      await Promise.all(tasks.map((task) => task.stop()));
      await app.close();
      notifier.close();
      await components.close();
    },
  };
}

function startSessions(
  components: Components,
  floodControl: FloodControl,
  { dataDirectory, allowNodeEdits, heartbeatMs }: ControllerSettings,
  log: Log,
): AgentSessions {
  const deps: AgentDependencies = {
    ...components,
    floodControl,
    controllerId: components.presence.id,
    dataDirectory,
    allowNodeEdits,
    heartbeatMs,
    log,
    onConnected: (node) => catchUpOnConnect(components, node),
    onRunEnded: (run) => components.metrics.runEnded(run),
  };
  return new AgentSessions(deps, components.notifier);
}
