import { formatDuration } from "../../../shared/protocol/duration.ts";
import { isFinal, isSuccess, type Run } from "../../../shared/protocol/run.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import {
  batchesOf,
  observingRunId,
  type Preview,
  unobservedOf,
} from "../../../shared/store/records/previews.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Presence } from "../presence/presence.ts";
import type { RunQueue } from "../runs/run-queue.ts";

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

async function askBatch(
  { store, runQueue, presence }: PreviewObserver,
  transaction: Transaction,
  preview: LivePreview,
  batch: number,
): Promise<void> {
  const nodes = (await store.get(batchesOf(preview.id), String(batch))) ?? [];
  const connections = await store.getMany(CONNECTIONS, nodes);
  const common = {
    task: { kind: "dry-run", revision: preview.revision },
    by: preview.by,
    bulk: preview.batches > 1,
    timeoutMs: preview.live.timeoutMs,
  } as const;
  await Promise.all(
    nodes.map(async (node, at) => {
      const queued = presence.isConnected(connections[at])
        ? await runQueue.enqueue({ ...common, id: observingRunId({ preview: preview.id, batch }, at), node })
        : { refusal: "Its agent is not connected." };
      if ("refusal" in queued) transaction.put(unobservedOf(preview.id), node, queued.refusal);
    }),
  );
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
