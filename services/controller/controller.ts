import { UserError } from "../../shared/protocol/errors.ts";
import type { Log } from "../../shared/service/log.ts";
import { repeat, type Stoppable } from "../../shared/service/repeat.ts";
import { describeOutage, isUnavailable } from "../../shared/store/redis/connection.ts";
import type { Store } from "../../shared/store/store.ts";
import { Doorbell } from "../../shared/store/doorbell.ts";
import { EVALUATION_QUEUE, openQueue } from "../../shared/store/evaluation-queue.ts";
import { liveConfigurations } from "../../shared/store/live-view.ts";
import { openStore } from "../../shared/store/open.ts";
import { CONTROLLER_BEAT_MS } from "../../shared/store/records/presence.ts";
import { PREVIEW_QUEUE } from "../../shared/store/records/previews.ts";
import { createFirstTokens } from "./access/first-tokens.ts";
import { FloodControl } from "./agents/flood-control.ts";
import { Sessions } from "./agents/sessions.ts";
import type { Context, ControllerSettings } from "./context.ts";
import { buildApp } from "./app.ts";
import { listen } from "./http/listen.ts";
import { Census } from "./metrics/census.ts";
import { Metrics } from "./metrics/metrics.ts";
import { Presence } from "./presence.ts";
import { startPreviewSweep } from "./previews/sweep.ts";
import { keepCertificateCurrent, openTransport } from "./tls/transport.ts";
import { startRetention } from "./retention/service.ts";
import { startRollouts } from "./rollouts/service.ts";
import { startSweep } from "./runs/sweep.ts";
import { startSchedules } from "./schedules/service.ts";

export interface Controller extends Stoppable {
  readonly url: string;
  readonly metrics: Metrics;
}

export async function startController(settings: ControllerSettings, log: Log): Promise<Controller> {
  const store = await openStore(settings.redis, log);
  try {
    return await start(await openContext(store, settings, log));
  } catch (error) {
    store.close();
    throw isUnavailable(error) ? new UserError(`Cannot use Redis: ${describeOutage(error)}.`) : error;
  }
}

async function start(context: Context): Promise<Controller> {
  const { log } = context;
  await createFirstTokens(context);
  const sessions = new Sessions(context);
  const app = await buildApp(context, sessions);
  const url = await listen(app, context);
  const chores = [
    repeat("The controller's heartbeat", CONTROLLER_BEAT_MS, log, () => context.presence.beat()),
    keepCertificateCurrent(app.server, context.transport, log),
    startSweep(context),
    startRetention(context),
    startPreviewSweep(context),
    await startRollouts(context),
    await startSchedules(context),
  ];
  log.info({ fingerprint: context.transport.fingerprint, url }, "listening");
  return {
    url,
    metrics: context.metrics,
    stop: async () => {
      await Promise.all([sessions.stop(), ...chores.map((chore) => chore.stop())]);
      await app.close();
      await Promise.all([context.queue.close(), context.previewQueue.close()]);
      context.doorbell.close();
      context.store.close();
    },
  };
}

async function openContext(store: Store, settings: ControllerSettings, log: Log): Promise<Context> {
  const transport = await openTransport(store, settings.transport, settings.dataDirectory);
  const presence = new Presence(store);
  await presence.beat();
  const queue = openQueue(store, EVALUATION_QUEUE);
  const previewQueue = openQueue(store, PREVIEW_QUEUE);
  const doorbell = await Doorbell.connect(settings.redis);
  const census = new Census(store, presence, settings.staleAfterMs);
  return {
    settings,
    log,
    store,
    doorbell,
    queue,
    previewQueue,
    configurations: liveConfigurations(store),
    presence,
    transport,
    floodControl: new FloodControl(),
    census,
    metrics: new Metrics(),
  };
}
