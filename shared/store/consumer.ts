import { type Job, Worker } from "bullmq";
import { Redis } from "ioredis";
import { SECOND } from "../protocol/duration.ts";
import type { Log } from "../service/log.ts";
import { atMost, type Stoppable } from "../service/repeat.ts";
import type { RedisAddress } from "./redis/address.ts";
import { reconnectingOptions } from "./redis/connection.ts";
import { QUEUE_PREFIX } from "./evaluation-queue.ts";

export interface ConsumerOptions {
  readonly redis: RedisAddress;
  readonly concurrency: number;
  readonly log: Log;
  readonly onFailure?: () => void;
}

const DRAIN_MS = 10 * SECOND;

/** Takes a queue's jobs until stopped. */
export async function consume(
  queue: string,
  process: (job: Job) => Promise<void>,
  { redis, concurrency, log, onFailure }: ConsumerOptions,
): Promise<Stoppable> {
  // BullMQ waits for a job for up to ten seconds at a time, in silence.
  const connection = new Redis({ ...reconnectingOptions(redis, 12 * SECOND), maxRetriesPerRequest: null });
  const worker = new Worker(queue, process, {
    connection,
    prefix: QUEUE_PREFIX,
    concurrency,
    // Short, so that a killed worker's jobs soon return. A slow job may run twice, which is harmless.
    lockDuration: 5 * SECOND,
    stalledInterval: 2 * SECOND,
  });
  worker.on("error", (error) => log.debug(`the queue failed: ${error.message}`));
  worker.on("failed", (job, error) => {
    onFailure?.();
    log.warn({ job: job?.id }, `a job failed, and will be queued again: ${error.message}`);
  });
  await worker.waitUntilReady();
  return {
    stop: async () => {
      // BullMQ's close never returns if Redis goes away during it. Unfinished jobs are queued again anyway.
      await atMost(DRAIN_MS, worker.close(connection.status !== "ready"));
      connection.disconnect();
    },
  };
}
