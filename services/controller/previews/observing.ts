import { formatDuration } from "../../../shared/protocol/duration.ts";
import { isFinal, isSuccess, type Run, type RunRequest } from "../../../shared/protocol/run.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import {
  batchesOf,
  observingRunId,
  type Preview,
  PREVIEWS,
  unobservedOf,
} from "../../../shared/store/records/previews.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Presence } from "../presence/presence.ts";
import type { EnqueueResult, RunQueue } from "../runs/run-queue.ts";

// A live preview first has each node make a dry run of its revision, which leaves a fresh snapshot with every
// probe answered. The runs' ids follow from the preview's, so any of this can be done twice.

export interface PreviewObserver {
  readonly store: Store;
  readonly runHistory: RunHistory;
  readonly runQueue: RunQueue;
  readonly presence: Presence;
}

export type LivePreview = Preview & Required<Pick<Preview, "live">>;

const BATCHES_PER_CHECK = 10;

/** Asks some more nodes to observe, records those that have finished, and returns the preview as it then is. */
export async function observe(
  observer: PreviewObserver,
  transaction: Transaction,
  preview: LivePreview,
): Promise<Preview> {
  let { asked, observed } = preview.live;
  const lastToAsk = Math.min(preview.batches, asked + BATCHES_PER_CHECK);
  while (asked < lastToAsk) await askBatch(observer, transaction, preview, asked++);
  while (observed < asked && (await collectBatch(observer, transaction, preview, observed))) observed++;
  const live = { ...preview.live, asked, observed };
  if (observed < preview.batches) return { ...preview, live };
  return { ...preview, live, state: "evaluating", progressedAt: observer.store.now() };
}

export function hasRunsToCancel(preview: Preview): preview is LivePreview {
  return (
    preview.cancelledBy !== undefined && preview.live !== undefined && preview.live.observed < preview.batches
  );
}

/** Cancels the dry runs of some more batches of a cancelled preview, and returns the preview as it then is. */
export async function stopObserving(
  { store, runQueue }: PreviewObserver,
  preview: LivePreview,
): Promise<Preview> {
  const observed = Math.min(preview.batches, preview.live.observed + BATCHES_PER_CHECK);
  const reason = `Its preview was cancelled by ${preview.cancelledBy}.`;
  for (let batch = preview.live.observed; batch < observed; batch++) {
    const nodes = (await store.get(batchesOf(preview.id), String(batch))) ?? [];
    await Promise.all(
      nodes.map((_, at) => runQueue.cancel(observingRunId({ preview: preview.id, batch }, at), reason)),
    );
  }
  return { ...preview, live: { ...preview.live, observed } };
}

async function askBatch(
  observer: PreviewObserver,
  transaction: Transaction,
  preview: LivePreview,
  batch: number,
): Promise<void> {
  const { store, presence } = observer;
  const nodes = (await store.get(batchesOf(preview.id), String(batch))) ?? [];
  const connections = await store.getMany(CONNECTIONS, nodes);
  const common = {
    task: { kind: "dry-run", revision: preview.revision },
    by: preview.by,
    commit: preview.revision === undefined ? undefined : (preview.commit ?? null),
    bulk: preview.batches > 1,
    timeoutMs: preview.live.timeoutMs,
  } as const;
  await Promise.all(
    nodes.map(async (node, at) => {
      const queued = presence.isConnected(connections[at])
        ? await enqueueWhileObserving(observer, preview.id, {
            ...common,
            id: observingRunId({ preview: preview.id, batch }, at),
            node,
          })
        : { refusal: "Its agent is not connected." };
      if ("refusal" in queued) transaction.put(unobservedOf(preview.id), node, queued.refusal);
    }),
  );
}

/** The condition keeps a controller that has yet to see a cancellation from queueing a run after it. */
function enqueueWhileObserving(
  { store, runQueue }: PreviewObserver,
  preview: string,
  request: RunRequest,
): Promise<EnqueueResult> {
  return store.update(async (transaction) => {
    const row = await store.read(PREVIEWS, preview);
    if (row.value?.state !== "observing") return { refusal: "The preview no longer waits for it." };
    return runQueue.add(transaction.expect(row), request);
  });
}

/** False while one of the batch's runs is under way. */
async function collectBatch(
  { store, runHistory, runQueue }: PreviewObserver,
  transaction: Transaction,
  preview: LivePreview,
  batch: number,
): Promise<boolean> {
  const { timeoutMs } = preview.live;
  const nodes = (await store.get(batchesOf(preview.id), String(batch))) ?? [];
  const ids = nodes.map((_, at) => observingRunId({ preview: preview.id, batch }, at));
  const runs = (await runHistory.getMany(ids)).filter((run) => run !== undefined);
  if (runs.some((run) => !isFinal(run.state)) && store.now() < preview.startedAt + timeoutMs) return false;

  const tooLate = `It did not observe within ${formatDuration(timeoutMs)}.`;
  for (const found of runs) {
    const run = isFinal(found.state) ? found : await runQueue.cancel(found.id, tooLate);
    if (run && !hasObserved(run))
      transaction.put(unobservedOf(preview.id), run.node, run.reason ?? run.state);
  }
  return true;
}

function hasObserved(run: Run): boolean {
  return isSuccess(run.state) || run.evaluation?.kind === "rejected";
}
