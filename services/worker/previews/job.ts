import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { onePerSite } from "../../../shared/preview/findings.ts";
import { regroup } from "../../../shared/preview/merging.ts";
import { OwnName } from "../../../shared/preview/own-name.ts";
import { capabilitiesOf, keepsLedger } from "../../../shared/protocol/capabilities.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import type { Log } from "../../../shared/support/log.ts";
import { isUnavailable } from "../../../shared/store/errors.ts";
import { MissingPartError } from "../../../shared/store/records/parts.ts";
import {
  batchesOf,
  type BatchResult,
  type NodeOutcome,
  type Preview,
  type PreviewBatch,
  PREVIEWS,
  putBatchResult,
  nodeOutcomesOf,
} from "../../../shared/store/records/previews.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { WorkerMetrics } from "../metrics.ts";
import { type KnownNode, type PreviewSources, readKnownNodes } from "./inputs.ts";
import { failed, type NodePreview, Previewer, UNKNOWN } from "./previewer.ts";

interface Dependencies extends PreviewSources {
  readonly metrics: WorkerMetrics;
  readonly log: Log;
}

const END_CHECK_MS = 100;

/** Evaluates and groups one batch of a preview's nodes. A late or doubled job changes nothing. */
export async function processPreviewBatch(deps: Dependencies, job: PreviewBatch): Promise<void> {
  const { store } = deps;
  const [preview, names] = await Promise.all([
    store.get(PREVIEWS, job.preview),
    store.get(batchesOf(job.preview), String(job.batch)),
  ]);
  if (preview?.state !== "evaluating" || names === undefined || (await hasResult(store, job))) return;
  try {
    const result = await evaluateBatch(deps, preview, job.batch, names);
    if (result !== undefined) await submit(store, job, result);
  } catch (error) {
    if (isWorthRetrying(error)) throw error;
    deps.log.error({ err: error, preview: preview.id }, "a preview failed");
    await failPreview(store, preview.id, messageOf(error));
  }
}

/** Undefined if the preview ended meanwhile. */
async function evaluateBatch(
  deps: Dependencies,
  preview: Preview,
  batch: number,
  names: readonly string[],
): Promise<BatchResult | undefined> {
  const known = await readKnownNodes(deps, preview, batch, names);
  const previewers = new Map<Hash, Previewer>();
  const previewOf = async (name: string, node: KnownNode | undefined): Promise<NodePreview> => {
    const revision = preview.revision ?? node?.record.revision;
    if (revision === undefined) return UNKNOWN;
    const previewer =
      previewers.get(revision) ?? (await Previewer.open(deps, revision, preview.diff ?? false));
    previewers.set(revision, previewer);
    if (node === undefined) return previewer.withoutSnapshot(name);
    return previewer.preview(node).catch((error: unknown) => failure(deps, name, error));
  };
  const previews: (NodePreview & NodeOutcome)[] = [];
  const hasEnded = endChecker(deps.store, preview.id);
  for (const [at, name] of names.entries()) {
    if (await hasEnded()) return undefined;
    const node = known[at];
    previews.push({ ...(await previewOf(name, node)), name });
    // A run on this worker waits for one node, not for the batch.
    await yieldToEventLoop();
  }
  return {
    nodes: previews.map(({ name, outcome, signature, hostname, massRemoval }, at) => ({
      name,
      outcome,
      signature,
      hostname,
      massRemoval,
      ...(known[at] && aboutSnapshot(known[at])),
    })),
    groups: regroup(previews.map(({ name, outcome, findings }) => ({ outcome, nodes: [name], findings }))),
    leftBehind: regroup(
      previews.flatMap(({ name, leftBehind: findings = [] }) =>
        findings.length > 0 ? [{ outcome: "unchanged", nodes: [name], findings }] : [],
      ),
    ),
    warnings: onePerSite(previews.flatMap((node) => node.warnings)),
  };
}

/** Tells whether a preview was cancelled or has failed. It reads only now and then, so a quick batch pays nothing. */
function endChecker(store: Store, id: string): () => Promise<boolean> {
  let checkedAt = performance.now();
  return async () => {
    if (performance.now() - checkedAt < END_CHECK_MS) return false;
    checkedAt = performance.now();
    return (await store.get(PREVIEWS, id))?.state !== "evaluating";
  };
}

/** One node's failure is that node's error, unless another try at the batch could go better. */
function failure({ log, metrics }: Dependencies, node: string, error: unknown): NodePreview {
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

function failPreview(store: Store, id: string, reason: string): Promise<void> {
  return store.update(async (transaction) => {
    const row = await store.read(PREVIEWS, id);
    if (row.value?.state !== "evaluating") return;
    transaction.replace(row, { ...row.value, state: "failed", reason }).notify("preview", id);
  });
}

function submit(store: Store, job: PreviewBatch, result: BatchResult): Promise<void> {
  return store.update(async (transaction) => {
    // Every result changes the record, so a doubled job that passes this check fails to commit.
    const row = await store.read(PREVIEWS, job.preview);
    if (row.value?.state !== "evaluating" || (await hasResult(store, job))) return;
    const evaluated = row.value.evaluated + result.nodes.length;
    const state = evaluated === row.value.total ? "done" : "evaluating";
    putBatchResult(transaction, job, result);
    transaction.replace(row, { ...row.value, state, evaluated, progressedAt: store.now() });
    if (state === "done") transaction.notify("preview", job.preview);
  });
}

async function hasResult(store: Store, { preview, batch }: PreviewBatch): Promise<boolean> {
  return (await store.get(nodeOutcomesOf(preview), String(batch))) !== undefined;
}

function aboutSnapshot({ snapshot, record }: KnownNode): Partial<NodeOutcome> {
  return {
    snapshotAt: record.snapshot.takenAt,
    outdated: record.snapshot.isOutdated,
    withoutLedger: !keepsLedger(capabilitiesOf(snapshot)) || undefined,
    lostLedger: snapshot.ledger?.lost !== undefined || undefined,
  };
}
