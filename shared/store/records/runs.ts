import { HOUR } from "../../protocol/duration.ts";
import type { Run } from "../../protocol/run.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import { pack, unpack } from "../packing.ts";
import type { Store } from "../store.ts";
import { keyOf, table } from "../table.ts";
import type { Transaction } from "../transaction.ts";

export const RUNS = table<Run>("runs");

/** See `RunRequest.permit`. */
export const PERMITS = table<true>("permits");

/** How many runs have ever ended, by `KIND:STATE`. */
export const RUN_TOTALS = table<number>("run-totals");

/** The nodes that have a run in line, scored by when the sweep should next look at them. */
export const BUSY_NODES = keyOf("busy-nodes");

/** Index entries sort by age as text. There is one index of all runs, and one for each node. */
export function runIndexKey(node?: string): string {
  return keyOf(node === undefined ? "run-index" : `run-index:${node}`);
}

/** By the name of a deleted node, the index entry of its last run, until retention has collected them all. */
export const FORMER_RUNS = table<string>("former-runs");

export function runIndexEntry({ queuedAt, id }: Run): string {
  return `${String(queuedAt).padStart(15, "0")}:${id}`;
}

export function runIdOfEntry(entry: string): string {
  return entry.slice(entry.indexOf(":") + 1);
}

export function resultsKey(run: string): string {
  return keyOf(`results:${run}`);
}

export function appendResults(transaction: Transaction, run: string, stage: readonly StepResult[]): void {
  transaction.command("RPUSH", resultsKey(run), pack(JSON.stringify(stage)));
}

/** The results of each stage reported so far. */
export async function readResults(store: Store, run: string): Promise<StepResult[][]> {
  const stages = await store.redis.lrangeBuffer(resultsKey(run), 0, -1);
  return stages.map((stage) => JSON.parse(unpack(stage).toString()) as StepResult[]);
}

export interface OutputChunk {
  readonly step: string;
  readonly text: string;
}

export function liveOutputKey(run: string): string {
  return keyOf(`live-output:${run}`);
}

/** Live output is only for following a run. What lasts is in the steps' results. */
export function appendLiveOutput(transaction: Transaction, run: string, chunk: OutputChunk): void {
  transaction
    .command("RPUSH", liveOutputKey(run), JSON.stringify(chunk))
    .command("PEXPIRE", liveOutputKey(run), HOUR);
}

export async function readLiveOutput(store: Store, run: string, after: number): Promise<OutputChunk[]> {
  const chunks = await store.redis.lrange(liveOutputKey(run), after, -1);
  return chunks.map((chunk) => JSON.parse(chunk) as OutputChunk);
}
