import { Worker } from "bullmq";
import { Redis } from "ioredis";
import { SECOND } from "../../shared/protocol/duration.ts";
import type { Log } from "../../shared/service/log.ts";
import type { Stoppable } from "../../shared/service/repeat.ts";
import type { RedisAddress } from "../../shared/store/address.ts";
import { reconnectingOptions } from "../../shared/store/connection.ts";
import { EVALUATION_QUEUE, QUEUE_PREFIX } from "../../shared/store/evaluation-queue.ts";
import { openStore } from "../../shared/store/open.ts";
import type { WorkerContext } from "./context.ts";
import { startHeartbeat } from "./heartbeat.ts";
import { processJob } from "./jobs.ts";
import type { WorkerMetrics } from "./metrics.ts";
import { peerFinder } from "./peers.ts";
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
    programs: cachedPrograms(store, metrics),
    findPeers: peerFinder(store),
  };
  // BullMQ waits for a job for up to ten seconds at a time, in silence.
  const connection = new Redis({
    ...reconnectingOptions(settings.redis, 12 * SECOND),
    maxRetriesPerRequest: null,
  });
  const worker = new Worker(EVALUATION_QUEUE, (job) => processJob(context, job), {
    connection,
    prefix: QUEUE_PREFIX,
    concurrency: settings.concurrency,
    // Short, so that a killed worker's jobs soon return. A slow job may run twice, which is harmless.
    lockDuration: 5 * SECOND,
    stalledInterval: 2 * SECOND,
  });
  worker.on("error", (error) => log.debug(`the queue failed: ${error.message}`));
  worker.on("failed", (job, error) => {
    metrics.failed();
    log.warn({ job: job?.id }, `a job failed, and will be queued again: ${error.message}`);
  });
  await worker.waitUntilReady();
  const heartbeat = startHeartbeat(store, log);
  log.info("worker started");
  return {
    stop: async () => {
      await worker.close(connection.status !== "ready");
      await heartbeat.stop();
      connection.disconnect();
      store.close();
    },
  };
}
