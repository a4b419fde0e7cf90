import { formatDuration } from "../../../shared/protocol/duration.ts";
import { isFinal, isSuccess, type Run } from "../../../shared/protocol/run.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import {
  batchesOf,
  observingRunId,
  type Preview,
  unobservedOf,
} from "../../../shared/store/records/previews.ts";
import { RUNS } from "../../../shared/store/records/runs.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { cancelRun, queueRun } from "../runs/queueing.ts";

// A live preview first has each node make a dry run of its revision, which leaves a fresh snapshot with every
// probe answered. The runs' ids follow from the preview's, so any of this can be done twice.

export type LivePreview = Preview & Required<Pick<Preview, "live">>;

const ASKED_AT_A_TIME = 10;

/** Asks some more nodes to observe, notes those that have finished, and gives the preview as it then is. */
export async function observe(
  context: Context,
  transaction: Transaction,
  preview: LivePreview,
): Promise<Preview> {
  let { asked, observed } = preview.live;
  const lastToAsk = Math.min(preview.batches, asked + ASKED_AT_A_TIME);
  while (asked < lastToAsk) await askBatch(context, transaction, preview, asked++);
  while (observed < asked && (await collectBatch(context, transaction, preview, observed))) observed++;
  const live = { ...preview.live, asked, observed };
  if (observed < preview.batches) return { ...preview, live };
  return { ...preview, live, state: "evaluating", progressedAt: context.store.now() };
}

async function askBatch(
  context: Context,
  transaction: Transaction,
  preview: LivePreview,
  batch: number,
): Promise<void> {
  const { store, presence } = context;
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
        ? await queueRun(context, { ...common, id: observingRunId({ preview: preview.id, batch }, at), node })
        : { refusal: "Its agent is not connected." };
      if ("refusal" in queued) transaction.put(unobservedOf(preview.id), node, queued.refusal);
    }),
  );
}

/** False while one of the batch's runs is under way. */
async function collectBatch(
  context: Context,
  transaction: Transaction,
  preview: LivePreview,
  batch: number,
): Promise<boolean> {
  const { store } = context;
  const { timeoutMs } = preview.live;
  const nodes = (await store.get(batchesOf(preview.id), String(batch))) ?? [];
  const ids = nodes.map((_, at) => observingRunId({ preview: preview.id, batch }, at));
  const runs = (await store.getMany(RUNS, ids)).filter((run) => run !== undefined);
  if (runs.some((run) => !isFinal(run.state)) && store.now() < preview.startedAt + timeoutMs) return false;

  const tooLate = `It did not observe within ${formatDuration(timeoutMs)}.`;
  for (const found of runs) {
    const run = isFinal(found.state) ? found : await cancelRun(context, found.id, tooLate);
    if (run && !hasObserved(run))
      transaction.put(unobservedOf(preview.id), run.node, run.reason ?? run.state);
  }
  return true;
}

function hasObserved(run: Run): boolean {
  return isSuccess(run.state) || run.evaluation?.kind === "rejected";
}
