import { type JobsOptions, Queue } from "bullmq";
import type { Run } from "../protocol/run.ts";
import type { Store } from "./store.ts";
import { keyOf } from "./table.ts";

export const EVALUATION_QUEUE = "evaluations";
export const QUEUE_PREFIX = keyOf("queue");

/** A job only names work that is already stored. It may arrive twice, and the sweep replaces a lost one. */
export interface RunJob {
  readonly run: string;
}

// A job that is kept would block its id.
export const LEAVE_NO_TRACE: JobsOptions = { removeOnComplete: true, removeOnFail: true };

export function openQueue(store: Store, name: string): Queue {
  const queue = new Queue(name, {
    connection: store.redis,
    prefix: QUEUE_PREFIX,
    defaultJobOptions: LEAVE_NO_TRACE,
    streams: { events: { maxLen: 100 } },
    skipWaitingForReady: true,
    skipVersionCheck: true,
  });
  // The same errors reach whoever adds a job.
  return queue.on("error", () => {});
}

export async function enqueueEvaluation(queue: Queue, run: Run): Promise<void> {
  const job: RunJob = { run: run.id };
  // BullMQ takes jobs without a priority first.
  await queue.add("run", job, { jobId: `run-${run.id}-${run.round}`, priority: run.bulk ? 10 : undefined });
}
