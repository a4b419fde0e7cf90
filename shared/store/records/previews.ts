import { type FirstReleaseGroup, fromStoredGroup } from "../../preview/first-release.ts";
import type { Group } from "../../preview/merging.ts";
import type { PreviewOutcome } from "../../protocol/api/preview-sections.ts";
import type { PreviewNode, PreviewSummary } from "../../protocol/api/previews.ts";
import type { Commit } from "../../protocol/api/revisions.ts";
import type { Diagnostic } from "../../protocol/diagnostic.ts";
import type { Hash } from "../../protocol/hash.ts";
import type { TakeBack } from "../../protocol/run.ts";
import { pack, unpack } from "../redis/packing.ts";
import type { RedisStore } from "../redis/redis-store.ts";
import { keyOf, table, type Table } from "../table.ts";
import type { Transaction } from "../transaction.ts";

export interface Preview {
  readonly id: string;
  readonly state: PreviewSummary["state"];
  readonly reason?: string;
  /** A cancelled preview has the state `failed`, at which clients of every release stop waiting. */
  readonly cancelledBy?: string;
  /** A drift report has none, and evaluates the one that each node is assigned. */
  readonly revision?: Hash;
  readonly commit?: Commit;
  readonly environment: string;
  readonly by: string;
  readonly diff?: true;
  /** That of the rollback which it previews. */
  readonly takesBack?: TakeBack;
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

/** Names one batch of a preview's nodes. */
export interface PreviewBatch {
  readonly preview: string;
  readonly batch: number;
}

export interface NodeOutcome {
  readonly name: string;
  readonly outcome: PreviewOutcome;
  readonly signature: string | null;
  /** Set if it differs from the name. */
  readonly hostname?: string;
  readonly snapshotAt?: number;
  readonly massRemoval?: PreviewNode["massRemoval"];
  readonly withoutLedger?: true;
  readonly lostLedger?: true;
  readonly outdated?: true;
}

export interface BatchFindings {
  readonly groups: readonly Group[];
  /** Apart, since it lasts from one revision to the next, and must split no group of like plans. */
  readonly leftBehind?: readonly Group[];
  readonly warnings: readonly Diagnostic[];
}

export interface BatchResult extends BatchFindings {
  readonly nodes: readonly NodeOutcome[];
}

type StoredFindings =
  | (BatchFindings & { readonly version: 2 })
  | { readonly version?: never; readonly groups: FirstReleaseGroup[]; readonly warnings: Diagnostic[] };

export const PREVIEWS = table<Preview>("previews");

/** The names of a preview's nodes, by batch. */
export function batchesOf(id: string): Table<readonly string[]> {
  return table(`preview-batches:${id}`);
}

/** The dry run by which a node of a live preview observes. */
export function observingRunId({ preview, batch }: PreviewBatch, at: number): string {
  return `${preview}p${batch}n${at}`;
}

/** Why a node of a live preview did not observe, by node. */
export function unobservedOf(id: string): Table<string> {
  return table(`preview-unobserved:${id}`);
}

function findingsKey(id: string): string {
  return keyOf(`preview-findings:${id}`);
}

/** Each node's outcome, by batch. It is stored apart from the findings, which can be large. */
export function nodeOutcomesOf(id: string): Table<readonly NodeOutcome[]> {
  return table(`preview-verdicts:${id}`);
}

export function putBatchResult(
  transaction: Transaction,
  { preview, batch }: PreviewBatch,
  { nodes, ...findings }: BatchResult,
): void {
  transaction
    .put(nodeOutcomesOf(preview), String(batch), nodes)
    .command(
      "HSET",
      findingsKey(preview),
      batch,
      pack(JSON.stringify({ version: 2, ...findings } satisfies StoredFindings)),
    );
}

export class PreviewFindings {
  constructor(private readonly store: RedisStore) {}

  async read({ preview, batch }: PreviewBatch): Promise<BatchFindings | undefined> {
    const packed = await this.store.redis.hgetBuffer(findingsKey(preview), String(batch));
    if (packed === null) return undefined;
    const stored = JSON.parse(unpack(packed).toString()) as StoredFindings;
    return stored.version === 2 ? stored : { ...stored, groups: stored.groups.map(fromStoredGroup) };
  }
}

export function deletePreview(transaction: Transaction, id: string): void {
  transaction
    .delete(PREVIEWS, id)
    .command("UNLINK", batchesOf(id).key, unobservedOf(id).key, nodeOutcomesOf(id).key, findingsKey(id));
}
