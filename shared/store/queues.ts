import type { Run } from "../protocol/run.ts";
import type { JobQueue, NewJob } from "./jobs.ts";
import type { PreviewBatch } from "./records/previews.ts";

// A job only names work that is already stored. It may arrive twice, and the set of due work replaces a lost one.

export interface RunJob {
  readonly name: "run";
  readonly data: { readonly run: string };
}

export interface ReplayJob {
  readonly name: "replay";
  readonly data: { readonly run: string; readonly ticket: string };
}

export interface PreviewJob {
  readonly name: "preview";
  readonly data: PreviewBatch;
}

export interface WebhookJob {
  readonly name: "notices";
  readonly data: { readonly rollout: string };
}

/** Its name says what to do. */
export interface PeriodicJob {
  readonly name: string;
  readonly data: unknown;
}

export const EVALUATION_QUEUE: JobQueue<RunJob | ReplayJob> = { name: "evaluations", attempts: 3 };

/** A queue of their own, so that previews never take the places of runs on a worker. */
export const PREVIEW_QUEUE: JobQueue<PreviewJob> = { name: "previews", attempts: 3 };

/** A notice expires, and so ends its job, long before these attempts are used up. */
export const WEBHOOK_QUEUE: JobQueue<WebhookJob> = { name: "webhooks", attempts: 1000 };

export const SCHEDULE_QUEUE: JobQueue<PeriodicJob> = { name: "schedules", attempts: 1 };

export const RETENTION_QUEUE: JobQueue<PeriodicJob> = { name: "retention", attempts: 1, isSerial: true };

export const REBUILD_QUEUE: JobQueue<PeriodicJob> = { name: "rebuild", attempts: 1, isSerial: true };

export function runJob({ id, round, bulk }: Run): NewJob<RunJob> {
  return { name: "run", data: { run: id }, id: `${id}-${round}`, priority: bulk ? 10 : undefined };
}

export function previewJob(data: PreviewBatch): NewJob<PreviewJob> {
  // Previews alternate batch by batch, so a small one does not wait for the whole of a large one.
  return { name: "preview", data, id: `${data.preview}-${data.batch}`, priority: data.batch + 1 };
}
