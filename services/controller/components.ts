import type { Database } from "../../shared/store/database.ts";
import { Notifier } from "../../shared/store/notifier.ts";
import { ControllerMetrics } from "./metrics/metrics.ts";
import { Presence } from "./presence/presence.ts";
import { Previews } from "./previews/previews.ts";
import { RunQueue } from "./runs/run-queue.ts";
import { KeyRing } from "./secrets/keys.ts";
import type { ControllerSettings } from "./settings.ts";
import { openTransport, type Transport } from "./tls/transport.ts";

/** What a controller's features share. Only the files beside this one see all of it, and they hand out the parts. */
export interface Components extends Database {
  readonly notifier: Notifier;
  readonly transport: Transport;
  readonly presence: Presence;
  readonly runQueue: RunQueue;
  readonly previews: Previews;
  readonly metrics: ControllerMetrics;
}

export async function openComponents(database: Database, settings: ControllerSettings): Promise<Components> {
  const { store, content, liveRuns, previewFindings, jobs } = database;
  const transport = await openTransport(store, settings.transport, settings.dataDirectory);
  KeyRing.ensure(settings.dataDirectory);
  const presence = new Presence(store);
  await presence.heartbeat();
  const notifier = await Notifier.connect(settings.redis);
  return {
    ...database,
    notifier,
    transport,
    presence,
    runQueue: new RunQueue({ store, liveRuns, content }, settings.patienceMs),
    previews: new Previews({ store, previewFindings, jobs, notifier }),
    metrics: new ControllerMetrics(),
  };
}
