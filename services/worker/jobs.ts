import type { Job } from "bullmq";
import type { RunJob } from "../../shared/store/evaluation-queue.ts";
import type { ReplayJob } from "../../shared/store/records/replays.ts";
import type { WorkerContext } from "./context.ts";
import { processReplayJob } from "./replay-job.ts";
import { processRunJob } from "./run-job.ts";

/** Returns nothing: outcomes go into the store, never through the queue. */
export async function processJob(context: WorkerContext, job: Job): Promise<void> {
  if (job.name === "run") await processRunJob(context, job.data as RunJob);
  else if (job.name === "replay") await processReplayJob(context, job.data as ReplayJob);
}
