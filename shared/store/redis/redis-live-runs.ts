import { HOUR } from "../../protocol/duration.ts";
import { isFinal, type Run } from "../../protocol/run.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import { clearDue, markDue } from "../due-set.ts";
import type { LiveRuns, LoadedRun, OutputChunk, Proposal, RunWithNode } from "../live-runs.ts";
import { BLANK_NODE, type NodeRecord, NODES } from "../records/nodes.ts";
import { markForRetention } from "../retention.ts";
import { type Row, rowOf } from "../table.ts";
import type { Transaction } from "../transaction.ts";
import { pack } from "./packing.ts";
import type { RedisStore } from "./redis-store.ts";
import { indexRun, liveOutputKey, resultsKey, RUN_TOTALS, RUNS } from "./run-keys.ts";

const LIVE_OUTPUT_LIFE_MS = HOUR;

export class RedisLiveRuns implements LiveRuns {
  constructor(private readonly store: RedisStore) {}

  read(id: string): Promise<Row<Run>> {
    return this.store.read(RUNS, id);
  }

  async load(id: string): Promise<LoadedRun | undefined> {
    const run = await this.read(id);
    return run.value && loadedFrom(run, await this.store.read(NODES, run.value.node));
  }

  async head(name: string): Promise<LoadedRun | undefined> {
    const node = await this.store.read(NODES, name);
    const id = node.value?.queue[0];
    return id === undefined ? undefined : loadedFrom(await this.read(id), node);
  }

  add(transaction: Transaction, run: Run, nodeRow: Row<NodeRecord>, checkAt: number): void {
    const node = nodeRow.value ?? BLANK_NODE;
    transaction
      .replace(rowOf(RUNS, run.id, undefined), run)
      .replace(nodeRow, { ...node, queue: [...node.queue, run.id] })
      .notify(run.bulk ? "node" : "urgent-node", run.node);
    indexRun(transaction, run);
    markDue(transaction, "queue", run.node, checkAt);
  }

  save(transaction: Transaction, before: LoadedRun, { run, node }: RunWithNode): void {
    transaction.replace(before.rows.run, run);
    if (node !== before.node) transaction.replace(before.rows.node, node);
    if (!isFinal(run.state)) return;
    transaction.command("HINCRBY", RUN_TOTALS.key, `${run.task.kind}:${run.state}`, 1).notify("run", run.id);
    if (run.rollout !== undefined) transaction.notify("rollout", run.rollout);
    markForRetention(transaction, run.node);
    if (node.queue.length === 0) clearDue(transaction, "queue", run.node);
  }

  saveProposal(transaction: Transaction, row: Row<Run>, proposal: Proposal): void {
    const run = row.value;
    if (run) transaction.replace(row, { ...run, ...proposal, fence: run.fence + 1 }).notify("node", run.node);
  }

  expectAbsent(transaction: Transaction, id: string): void {
    transaction.expect(rowOf(RUNS, id, undefined));
  }

  appendResults(transaction: Transaction, run: string, stage: readonly StepResult[]): void {
    transaction.command("RPUSH", resultsKey(run), pack(JSON.stringify(stage)));
  }

  appendOutput(transaction: Transaction, run: string, chunk: OutputChunk): void {
    transaction
      .command("RPUSH", liveOutputKey(run), JSON.stringify(chunk))
      .command("PEXPIRE", liveOutputKey(run), LIVE_OUTPUT_LIFE_MS);
  }

  async readOutput(run: string, after: number): Promise<OutputChunk[]> {
    const chunks = await this.store.redis.lrange(liveOutputKey(run), after, -1);
    return chunks.map((chunk) => JSON.parse(chunk) as OutputChunk);
  }
}

function loadedFrom(run: Row<Run>, node: Row<NodeRecord>): LoadedRun | undefined {
  return run.value && { run: run.value, node: node.value ?? BLANK_NODE, rows: { run, node } };
}
