import { formatDuration, MINUTE, SECOND } from "../../../shared/protocol/duration.ts";
import { mapConcurrently } from "../../../shared/service/concurrency.ts";
import { repeat, type Stoppable } from "../../../shared/service/repeat.ts";
import {
  deletePreview,
  enqueueBatches,
  type Preview,
  PREVIEWS,
  PREVIEWS_DUE,
} from "../../../shared/store/records/previews.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { observe } from "./observing.ts";

const REST_MS = 200;
const REQUEUE_AFTER_MS = 3 * SECOND;
const STALLED_AFTER_MS = 10 * MINUTE;

/** Every controller moves live previews along, replaces lost jobs, and deletes what has expired. */
export function startPreviewSweep(context: Context): Stoppable {
  const { store, log } = context;
  return repeat("The sweep of previews", REST_MS, log, async () => {
    const due = await store.redis.zrangebyscore(PREVIEWS_DUE, "-inf", store.now(), "LIMIT", 0, 100);
    await mapConcurrently(due, 4, (id) => sweepPreview(context, id));
  });
}

async function sweepPreview(context: Context, id: string): Promise<void> {
  const { store, previewQueue } = context;
  const row = await store.read(PREVIEWS, id);
  const transaction = new Transaction();
  if (row.value === undefined || row.value.expiresAt <= store.now()) {
    deletePreview(transaction, id);
    await store.commit(transaction);
    return;
  }
  const preview = await advance(context, transaction, row.value);
  if (preview !== row.value) transaction.replace(row, preview);
  if (preview.state !== row.value.state) transaction.ring("preview", id);
  transaction.command("ZADD", PREVIEWS_DUE, "XX", nextLook(preview, store.now()), id);
  // Where another writer came first, the preview is still due.
  if (!(await store.commit(transaction))) return;
  if (preview.state === "evaluating") await enqueueBatches(store, previewQueue, preview);
}

async function advance(context: Context, transaction: Transaction, preview: Preview): Promise<Preview> {
  const { state, live, progressedAt } = preview;
  if (state === "observing" && live) return observe(context, transaction, { ...preview, live });
  if (state !== "evaluating" || context.store.now() < progressedAt + STALLED_AFTER_MS) return preview;
  const reason = `No worker evaluated any of it for ${formatDuration(STALLED_AFTER_MS)}.`;
  return { ...preview, state: "failed", reason };
}

function nextLook({ state, expiresAt }: Preview, now: number): number {
  if (state === "observing") return now;
  return state === "evaluating" ? now + REQUEUE_AFTER_MS : expiresAt;
}
