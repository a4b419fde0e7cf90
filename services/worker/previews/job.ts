import { setImmediate as yieldTurn } from "node:timers/promises";
import { diagnosticSite } from "../../../shared/preview/findings.ts";
import { regroup } from "../../../shared/preview/grouping.ts";
import { OwnName } from "../../../shared/preview/own-name.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { isUnavailable } from "../../../shared/store/connection.ts";
import { MissingPartError } from "../../../shared/store/parts.ts";
import {
  batchesOf,
  type BatchResult,
  type Preview,
  type PreviewJob,
  previewResultsKey,
  PREVIEWS,
  putBatchResult,
} from "../../../shared/store/previews.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { WorkerContext } from "../context.ts";
import { type KnownNode, readKnownNodes } from "./inputs.ts";
import { failed, type NodePreview, Previewer } from "./previewer.ts";

const UNKNOWN: NodePreview = { outcome: "unknown", signature: null, findings: [], warnings: [] };

/** Evaluates and groups one batch of a preview's nodes. A late or doubled job changes nothing. */
export async function processPreviewJob(context: WorkerContext, job: PreviewJob): Promise<void> {
  const { store } = context;
  const [preview, names] = await Promise.all([
    store.get(PREVIEWS, job.preview),
    store.get(batchesOf(job.preview), String(job.batch)),
  ]);
  if (preview?.state !== "evaluating" || names === undefined || (await hasResult(store, job))) return;
  await submit(store, job, await evaluateBatch(context, preview, names));
}

async function evaluateBatch(
  context: WorkerContext,
  preview: Preview,
  names: readonly string[],
): Promise<BatchResult> {
  const known = await readKnownNodes(context.store, preview.environment, names);
  let previewer: Previewer | undefined;
  const previewNode = async (node: KnownNode): Promise<NodePreview> =>
    (previewer ??= await Previewer.open(context, preview.revision)).preview(node);

  const previews: (NodePreview & { name: string; snapshotAt?: number })[] = [];
  for (const [at, name] of names.entries()) {
    const node = known[at];
    const found = node && (await previewNode(node).catch((error: unknown) => failure(context, name, error)));
    previews.push({ ...(found ?? UNKNOWN), name, snapshotAt: node?.snapshotAt });
    // A run on this worker waits for one node at most, not for the batch.
    await yieldTurn();
  }
  const warnings = previews.flatMap((node) => node.warnings);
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
    warnings: [...new Map(warnings.map((warning) => [diagnosticSite(warning), warning])).values()],
  };
}

/** One node's failure is that node's error, unless another try at the batch could go better. */
function failure({ log, metrics }: WorkerContext, node: string, error: unknown): NodePreview {
  if (isUnavailable(error) || error instanceof MissingPartError) throw error;
  if (!(error instanceof UserError)) {
    metrics.failed();
    log.error({ err: error, node }, "a preview failed");
  }
  return failed("not-evaluated", messageOf(error), new OwnName(node, {}));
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
  return (await store.redis.hexists(previewResultsKey(preview), String(batch))) === 1;
}
