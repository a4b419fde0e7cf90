import { DEFAULT_PAGE_SIZE, type Page } from "../../../shared/protocol/api/common.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import {
  FORMER_RUNS,
  runIdOfEntry,
  runIndexEntry,
  runIndexKey,
  RUNS,
} from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";

export interface RunQuery {
  readonly node?: string;
  readonly limit?: number;
  readonly cursor?: string;
}

// A filter that matches little gives a short page and a cursor, and not a long wait.
const MAX_SCANNED = 5000;

/** Newest first. */
export async function listRuns(
  store: Store,
  query: RunQuery,
  wanted: (run: Run) => boolean,
): Promise<Page<Run>> {
  const { node, limit = DEFAULT_PAGE_SIZE } = query;
  const batch = Math.max(limit + 1, DEFAULT_PAGE_SIZE);
  const items: Run[] = [];
  const former = node === undefined ? undefined : await store.get(FORMER_RUNS, node);
  const to = former === undefined ? "-" : `(${former}`;
  let cursor = query.cursor;
  for (let scanned = 0; scanned < MAX_SCANNED; scanned += batch) {
    const from = cursor === undefined ? "+" : `(${cursor}`;
    const entries = await store.redis.zrevrangebylex(runIndexKey(node), from, to, "LIMIT", 0, batch);
    for (const run of await store.getMany(RUNS, entries.map(runIdOfEntry))) {
      if (run === undefined || !wanted(run)) continue;
      if (items.length === limit) return { items, next: runIndexEntry(items.at(-1) ?? run) };
      items.push(run);
    }
    if (entries.length < batch) return { items, next: null };
    cursor = entries.at(-1);
  }
  return { items, next: cursor ?? null };
}
