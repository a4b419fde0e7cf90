import { setImmediate as yieldTurn } from "node:timers/promises";
import { onePerSite } from "../../../shared/preview/findings.ts";
import { regroup } from "../../../shared/preview/grouping.ts";
import { OwnName } from "../../../shared/preview/own-name.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { isUnavailable } from "../../../shared/store/redis/connection.ts";
import { MissingPartError } from "../../../shared/store/records/parts.ts";
import {
  batchesOf,
  type BatchResult,
  type NodeVerdict,
  type Preview,
  type PreviewJob,
  PREVIEWS,
  putBatchResult,
  verdictsOf,
} from "../../../shared/store/records/previews.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { WorkerContext } from "../context.ts";
import { readKnownNodes } from "./inputs.ts";
import { failed, type NodePreview, Previewer } from "./previewer.ts";

/** Evaluates and groups one batch of a preview's nodes. A late or doubled job changes nothing. */
export async function processPreviewJob(context: WorkerContext, job: PreviewJob): Promise<void> {
  const { store } = context;
  const [preview, names] = await Promise.all([
    store.get(PREVIEWS, job.preview),
    store.get(batchesOf(job.preview), String(job.batch)),
  ]);
  if (preview?.state !== "evaluating" || names === undefined || (await hasResult(store, job))) return;
  try {
    await submit(store, job, await evaluateBatch(context, preview, job.batch, names));
  } catch (error) {
    if (isWorthRetrying(error)) throw error;
    context.log.error({ err: error, preview: preview.id }, "a preview failed");
    await giveUp(store, preview.id, messageOf(error));
  }
}

async function evaluateBatch(
  context: WorkerContext,
  preview: Preview,
  batch: number,
  names: readonly string[],
): Promise<BatchResult> {
  const [previewer, known] = await Promise.all([
    Previewer.open(context, preview.revision),
    readKnownNodes(context, preview, batch, names),
  ]);
  const previews: (NodePreview & NodeVerdict)[] = [];
  for (const [at, name] of names.entries()) {
    const node = known[at];
    const found =
      node && (await previewer.preview(node).catch((error: unknown) => failure(context, name, error)));
    previews.push({ ...(found ?? previewer.withoutSnapshot(name)), name, snapshotAt: node?.snapshotAt });
    // A run on this worker waits for one node, not for the batch.
    await yieldTurn();
  }
  return {
    nodes: previews.map(({ name, outcome, signature, snapshotAt }) => ({
      name,
      outcome,
      signature,
      snapshotAt,
    })),
    groups: regroup(
      previews.map(({ name, outcome, findings }) => ({ outcome, nodes: [name], findings, varies: false })),
    ),
    warnings: onePerSite(previews.flatMap((node) => node.warnings)),
  };
}

/** One node's failure is that node's error, unless another try at the batch could go better. */
function failure({ log, metrics }: WorkerContext, node: string, error: unknown): NodePreview {
  if (isWorthRetrying(error)) throw error;
  if (!(error instanceof UserError)) {
    metrics.failed();
    log.error({ err: error, node }, "a preview failed");
  }
  return failed("not-evaluated", messageOf(error), new OwnName(node, {}));
}

function isWorthRetrying(error: unknown): boolean {
  return isUnavailable(error) || error instanceof MissingPartError;
}

function giveUp(store: Store, id: string, reason: string): Promise<void> {
  return store.update(async (transaction) => {
    const row = await store.read(PREVIEWS, id);
    if (row.value?.state !== "evaluating") return;
    transaction.replace(row, { ...row.value, state: "failed", reason }).ring("preview", id);
  });
}

function submit(store: Store, job: PreviewJob, result: BatchResult): Promise<void> {
  return store.update(async (transaction) => {
    // Every result changes the record, so a doubled job that passes this check fails to commit.
    const row = await store.read(PREVIEWS, job.preview);
    if (row.value?.state !== "evaluating" || (await hasResult(store, job))) return;
    const evaluated = row.value.evaluated + result.nodes.length;
    const state = evaluated === row.value.total ? "done" : "evaluating";
    putBatchResult(transaction, job, result);
    transaction.replace(row, { ...row.value, state, evaluated, progressedAt: store.now() });
    if (state === "done") transaction.ring("preview", job.preview);
  });
}

async function hasResult(store: Store, { preview, batch }: PreviewJob): Promise<boolean> {
  return (await store.redis.hexists(verdictsOf(preview).key, String(batch))) === 1;
}
