import { formatDuration, MINUTE, SECOND } from "../../../shared/protocol/duration.ts";
import type { Jobs } from "../../../shared/store/jobs.ts";
import { PREVIEW_QUEUE, previewJob } from "../../../shared/store/queues.ts";
import {
  deletePreview,
  type Preview,
  PREVIEWS,
  nodeOutcomesOf,
} from "../../../shared/store/records/previews.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { NextDue } from "../background/due-work.ts";
import { hasRunsToCancel, observe, type PreviewObserver, stopObserving } from "./observing.ts";

interface Dependencies extends PreviewObserver {
  readonly jobs: Jobs;
}

const REQUEUE_AFTER_MS = 3 * SECOND;
const STALLED_AFTER_MS = 10 * MINUTE;

/** Has a live preview's nodes observe, replaces lost jobs, fails a stalled preview, and deletes an expired one. */
export async function checkPreview(deps: Dependencies, id: string): Promise<NextDue> {
  const { store, jobs } = deps;
  const row = await store.read(PREVIEWS, id);
  const transaction = new Transaction();
  if (row.value === undefined || row.value.expiresAt <= store.now()) {
    deletePreview(transaction, id);
    await store.commit(transaction);
    return undefined;
  }
  const preview = await advancePreview(deps, transaction, row.value);
  if (preview !== row.value) transaction.replace(row, preview);
  if (preview.state !== row.value.state) transaction.notify("preview", id);
  if (!(await store.commit(transaction))) return store.now();
  if (preview.state === "evaluating") await enqueueBatches(store, jobs, preview);
  return nextCheckOf(preview, store.now());
}

export function nextCheckOf(preview: Preview, now: number): number {
  const { state, expiresAt } = preview;
  if (state === "observing" || hasRunsToCancel(preview)) return now;
  return state === "evaluating" ? now + REQUEUE_AFTER_MS : expiresAt;
}

/** Queues the batches that have no result. One that is queued already stays where it is. */
export async function enqueueBatches(store: Store, jobs: Jobs, { id, batches }: Preview): Promise<void> {
  const finished = new Set((await store.ids(nodeOutcomesOf(id))).map(Number));
  const waiting = Array.from({ length: batches }, (_, batch) => batch).filter(
    (batch) => !finished.has(batch),
  );
  await jobs.addAll(
    PREVIEW_QUEUE,
    waiting.map((batch) => previewJob({ preview: id, batch })),
  );
}

async function advancePreview(
  deps: Dependencies,
  transaction: Transaction,
  preview: Preview,
): Promise<Preview> {
  const { state, live, progressedAt } = preview;
  if (state === "observing" && live) return observe(deps, transaction, { ...preview, live });
  if (hasRunsToCancel(preview)) return stopObserving(deps, preview);
  if (state !== "evaluating" || deps.store.now() < progressedAt + STALLED_AFTER_MS) return preview;
  const reason = `No worker evaluated any of it for ${formatDuration(STALLED_AFTER_MS)}.`;
  return { ...preview, state: "failed", reason };
}
