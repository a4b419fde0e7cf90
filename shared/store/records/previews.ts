import type { Queue } from "bullmq";
import type { Group } from "../../preview/grouping.ts";
import type { PreviewOutcome, PreviewSummary } from "../../protocol/api/previews.ts";
import type { Diagnostic } from "../../protocol/diagnostic.ts";
import type { Hash } from "../../protocol/hash.ts";
import { pack, unpack } from "../packing.ts";
import type { Store } from "../store.ts";
import { keyOf, table, type Table } from "../table.ts";
import type { Transaction } from "../transaction.ts";

export interface Preview {
  readonly id: string;
  readonly state: PreviewSummary["state"];
  readonly reason?: string;
  readonly revision: Hash;
  readonly environment: string;
  readonly by: string;
  readonly total: number;
  readonly batches: number;
  /** How many nodes have a result. */
  readonly evaluated: number;
  readonly startedAt: number;
  readonly progressedAt: number;
  readonly expiresAt: number;
  /** How many batches have been asked to observe, and how many of those have finished. */
  readonly live?: { readonly asked: number; readonly observed: number; readonly timeoutMs: number };
}

export interface NodeVerdict {
  readonly name: string;
  readonly outcome: PreviewOutcome;
  readonly signature: string | null;
  readonly snapshotAt?: number;
}

export interface BatchFindings {
  readonly groups: readonly Group[];
  readonly warnings: readonly Diagnostic[];
}

export interface BatchResult extends BatchFindings {
  readonly nodes: readonly NodeVerdict[];
}

export const PREVIEWS = table<Preview>("previews");

/** Every preview, scored by when the sweep should next look at it. */
export const PREVIEWS_DUE = keyOf("previews-due");

/** The names of a preview's nodes, by batch. */
export function batchesOf(id: string): Table<readonly string[]> {
  return table(`preview-batches:${id}`);
}

/** The dry run by which a node of a live preview observes. */
export function observingRunId({ preview, batch }: PreviewJob, at: number): string {
  return `${preview}p${batch}n${at}`;
}

/** Why a node of a live preview did not observe, by node. */
export function unobservedOf(id: string): Table<string> {
  return table(`preview-unobserved:${id}`);
}

function findingsKey(id: string): string {
  return keyOf(`preview-findings:${id}`);
}

/** Kept apart from the findings, which can be large, for those who want only each node's outcome. */
export function verdictsOf(id: string): Table<readonly NodeVerdict[]> {
  return table(`preview-verdicts:${id}`);
}

export function putBatchResult(
  transaction: Transaction,
  job: PreviewJob,
  { nodes, ...findings }: BatchResult,
): void {
  transaction
    .put(verdictsOf(job.preview), String(job.batch), nodes)
    .command("HSET", findingsKey(job.preview), job.batch, pack(JSON.stringify(findings)));
}

export async function readBatchFindings(store: Store, job: PreviewJob): Promise<BatchFindings | undefined> {
  const packed = await store.redis.hgetBuffer(findingsKey(job.preview), String(job.batch));
  return packed === null ? undefined : (JSON.parse(unpack(packed).toString()) as BatchFindings);
}

export function deletePreview(transaction: Transaction, id: string): void {
  transaction
    .delete(PREVIEWS, id)
    .command("ZREM", PREVIEWS_DUE, id)
    .command("UNLINK", batchesOf(id).key, unobservedOf(id).key, verdictsOf(id).key, findingsKey(id));
}

/** A queue of their own, so that previews never take the places of runs on a worker. */
export const PREVIEW_QUEUE = "previews";

export interface PreviewJob {
  readonly preview: string;
  readonly batch: number;
}

/** Queues the batches that have no result. One that is queued already stays where it is. */
export async function enqueueBatches(store: Store, queue: Queue, { id, batches }: Preview): Promise<void> {
  const finished = new Set((await store.redis.hkeys(findingsKey(id))).map(Number));
  const waiting = Array.from({ length: batches }, (_, batch) => batch).filter(
    (batch) => !finished.has(batch),
  );
  await queue.addBulk(
    waiting.map((batch) => ({
      name: "preview",
      data: { preview: id, batch } satisfies PreviewJob,
      // Lower goes first, so previews take turns, and a small one does not wait for the whole of a large one.
      opts: { jobId: `preview-${id}-${batch}`, priority: batch + 1 },
    })),
  );
}
