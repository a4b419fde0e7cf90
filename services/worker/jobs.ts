import type { Job } from "bullmq";
import type { RunJob } from "../../shared/store/evaluation-queue.ts";
import type { WorkerContext } from "./context.ts";
import { processRunJob } from "./run-job.ts";

/** Returns nothing: outcomes go into the store, never through the queue. */
export async function processJob(context: WorkerContext, job: Job): Promise<void> {
  if (job.name === "run") await processRunJob(context, job.data as RunJob);
}
