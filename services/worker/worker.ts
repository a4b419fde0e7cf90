import type { Log } from "../../shared/service/log.ts";
import type { Stoppable } from "../../shared/service/repeat.ts";
import type { RedisAddress } from "../../shared/store/redis/address.ts";
import { consume } from "../../shared/store/consumer.ts";
import { EVALUATION_QUEUE } from "../../shared/store/evaluation-queue.ts";
import { ListParts } from "../../shared/store/records/list-parts.ts";
import { openStore } from "../../shared/store/open.ts";
import { PREVIEW_QUEUE, type PreviewJob } from "../../shared/store/records/previews.ts";
import type { WorkerContext } from "./context.ts";
import { startHeartbeat } from "./heartbeat.ts";
import { processJob } from "./jobs.ts";
import type { WorkerMetrics } from "./metrics.ts";
import { peerFinder } from "./peers.ts";
import { processPreviewJob } from "./previews/job.ts";
import { cachedPrograms } from "./programs.ts";

export interface WorkerSettings {
  readonly redis: RedisAddress;
  /** Jobs under way at once. They share one core, and overlap only their waits for Redis. */
  readonly concurrency: number;
}

export async function startWorker(
  settings: WorkerSettings,
  log: Log,
  metrics: WorkerMetrics,
): Promise<Stoppable> {
  const store = await openStore(settings.redis, log);
  const context: WorkerContext = {
    log,
    store,
    metrics,
    lists: new ListParts(store),
    programs: cachedPrograms(store, metrics),
    findPeers: peerFinder(store),
  };
  const options = { redis: settings.redis, log, onFailure: () => metrics.failed() };
  const consumers = await Promise.all([
    consume(EVALUATION_QUEUE, (job) => processJob(context, job), {
      ...options,
      concurrency: settings.concurrency,
    }),
    // One batch is read while another is evaluated.
    consume(PREVIEW_QUEUE, (job) => processPreviewJob(context, job.data as PreviewJob), {
      ...options,
      concurrency: 2,
    }),
  ]);
  const heartbeat = startHeartbeat(store, log);
  log.info("worker started");
  return {
    stop: async () => {
      await Promise.all(consumers.map((consumer) => consumer.stop()));
      await heartbeat.stop();
      store.close();
    },
  };
}
