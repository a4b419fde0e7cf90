import { newId } from "../../shared/protocol/ids.ts";
import type { Log } from "../../shared/support/log.ts";
import { repeat, type Stoppable } from "../../shared/support/repeat.ts";
import type { Store } from "../../shared/store/store.ts";
import {
  recordWorkerHeartbeat,
  recordWorkerExit,
  WORKER_HEARTBEAT_MS,
} from "../../shared/store/records/workers.ts";

/** Lets controllers count the workers. */
export function startHeartbeat(store: Store, log: Log): Stoppable {
  const id = newId();
  const heartbeat = repeat("The worker's heartbeat", WORKER_HEARTBEAT_MS, log, () =>
    recordWorkerHeartbeat(store, id),
  );
  return {
    stop: async () => {
      await heartbeat.stop();
      // Without Redis, the last heartbeat simply grows old.
      await recordWorkerExit(store, id).catch(() => {});
    },
  };
}
