import type { Run } from "../../protocol/run.ts";
import { keyOf, table } from "../table.ts";
import type { Transaction } from "../transaction.ts";

// Live runs and the history share these keys: a run stays where it is when it ends.

export const RUNS = table<Run>("runs");

/** How many runs have ever ended, by `KIND:STATE`. */
export const RUN_TOTALS = table<number>("run-totals");

/** By the name of a deleted node, the index entry of its last run, until retention has deleted them all. */
export const LAST_ORPHANS = table<string>("former-runs");

/** There is one index of all runs, and one for each node. */
export function runIndexKey(node?: string): string {
  return keyOf(node === undefined ? "run-index" : `run-index:${node}`);
}

/** Entries sort by age as text. */
export function runIndexEntry({ queuedAt, id }: Run): string {
  return `${String(queuedAt).padStart(15, "0")}:${id}`;
}

export function runIdOfEntry(entry: string): string {
  return entry.slice(entry.indexOf(":") + 1);
}

export function indexRun(transaction: Transaction, run: Run): void {
  for (const key of [runIndexKey(), runIndexKey(run.node)])
    transaction.command("ZADD", key, 0, runIndexEntry(run));
}

export function resultsKey(run: string): string {
  return keyOf(`results:${run}`);
}

export function liveOutputKey(run: string): string {
  return keyOf(`live-output:${run}`);
}
