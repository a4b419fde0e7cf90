import { DEFAULT_PAGE_SIZE, type Page } from "../../protocol/api/common.ts";
import type { FinalRunState, Run, Task } from "../../protocol/run.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import type { NodeRuns, RunHistory, RunQuery } from "../run-history.ts";
import type { Transaction } from "../transaction.ts";
import { unpack } from "./packing.ts";
import type { RedisStore } from "./redis-store.ts";
import {
  LAST_ORPHANS,
  liveOutputKey,
  resultsKey,
  RUN_TOTALS,
  runIdOfEntry,
  runIndexEntry,
  runIndexKey,
  RUNS,
} from "./run-keys.ts";

const MAX_SCANNED = 5000;

export class RedisRunHistory implements RunHistory {
  constructor(private readonly store: RedisStore) {}

  get(id: string): Promise<Run | undefined> {
    return this.store.get(RUNS, id);
  }

  getMany(ids: readonly string[]): Promise<(Run | undefined)[]> {
    return this.store.getMany(RUNS, ids);
  }

  each(visit: (run: Run) => void): Promise<void> {
    return this.store.each(RUNS, visit);
  }

  async list(query: RunQuery, isWanted: (run: Run) => boolean): Promise<Page<Run>> {
    const { node, limit = DEFAULT_PAGE_SIZE } = query;
    const batch = Math.max(limit + 1, DEFAULT_PAGE_SIZE);
    const items: Run[] = [];
    const lastOrphan = node === undefined ? undefined : await this.store.get(LAST_ORPHANS, node);
    const to = lastOrphan === undefined ? "-" : `(${lastOrphan}`;
    let cursor = query.cursor;
    for (let scanned = 0; scanned < MAX_SCANNED; scanned += batch) {
      const from = cursor === undefined ? "+" : `(${cursor}`;
      const entries = await this.store.redis.zrevrangebylex(runIndexKey(node), from, to, "LIMIT", 0, batch);
      for (const run of (await this.#runsOf(entries)).filter(isWanted)) {
        if (items.length === limit) return { items, next: runIndexEntry(items.at(-1) ?? run) };
        items.push(run);
      }
      if (entries.length < batch) return { items, next: null };
      cursor = entries.at(-1);
    }
    return { items, next: cursor ?? null };
  }

  async results(id: string): Promise<StepResult[][]> {
    const stages = await this.store.redis.lrangeBuffer(resultsKey(id), 0, -1);
    return stages.map((stage) => JSON.parse(unpack(stage).toString()) as StepResult[]);
  }

  async totals(): Promise<(kind: Task["kind"], state: FinalRunState) => number> {
    const totals = await this.store.all(RUN_TOTALS);
    return (kind, state) => totals.get(`${kind}:${state}`) ?? 0;
  }

  async orphan(transaction: Transaction, node: string): Promise<void> {
    const [last] = await this.store.redis.zrevrange(runIndexKey(node), 0, 0);
    if (last !== undefined) transaction.put(LAST_ORPHANS, node, last);
  }

  async ofNode(transaction: Transaction, node: string): Promise<NodeRuns> {
    const lastOrphan = await this.store.read(LAST_ORPHANS, node);
    transaction.expect(lastOrphan);
    const runs = await this.#runsOf(await this.store.redis.zrevrange(runIndexKey(node), 0, -1));
    const isOrphan = (run: Run): boolean => runIndexEntry(run) <= (lastOrphan.value ?? "");
    return { own: runs.filter((run) => !isOrphan(run)), orphans: runs.filter(isOrphan) };
  }

  delete(transaction: Transaction, run: Run): void {
    transaction
      .delete(RUNS, run.id)
      .command("DEL", resultsKey(run.id), liveOutputKey(run.id))
      .command("ZREM", runIndexKey(), runIndexEntry(run))
      .command("ZREM", runIndexKey(run.node), runIndexEntry(run));
  }

  clearOrphans(transaction: Transaction, node: string): void {
    transaction.delete(LAST_ORPHANS, node);
  }

  async #runsOf(entries: readonly string[]): Promise<Run[]> {
    return (await this.getMany(entries.map(runIdOfEntry))).filter((run) => run !== undefined);
  }
}
