import { newId } from "../../shared/protocol/ids.ts";
import type { Log } from "../../shared/service/log.ts";
import { repeat, type Stoppable } from "../../shared/service/repeat.ts";
import type { Store } from "../../shared/store/store.ts";
import { recordWorkerBeat, recordWorkerExit, WORKER_BEAT_MS } from "../../shared/store/records/workers.ts";

/** Lets controllers count the workers. */
export function startHeartbeat(store: Store, log: Log): Stoppable {
  const id = newId();
  const beating = repeat("The worker's heartbeat", WORKER_BEAT_MS, log, () => recordWorkerBeat(store, id));
  return {
    stop: async () => {
      await beating.stop();
      // Without Redis, the last beat simply grows old.
      await recordWorkerExit(store, id).catch(() => {});
    },
  };
}
