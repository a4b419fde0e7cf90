import type { Commit } from "../../../shared/protocol/api/revisions.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import {
  commitAt,
  NO_HISTORY,
  REVISION_HISTORIES,
} from "../../../shared/store/records/revision-histories.ts";
import { ROLLOUTS } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Table } from "../../../shared/store/table.ts";

/** The commit of each of these runs. Most are looked up, since a copy in every run would cost a large fleet much memory. */
export async function readCommits(
  store: Store,
  runs: readonly Run[],
): Promise<(run: Run) => Commit | undefined> {
  const [rollouts, histories] = await Promise.all([
    readRows(
      store,
      ROLLOUTS,
      runs.map(({ rollout }) => rollout),
    ),
    readRows(
      store,
      REVISION_HISTORIES,
      runs.map(({ revision }) => revision),
    ),
  ]);
  return ({ revision, rollout: id = "", startedAt, commit }) => {
    if (commit !== undefined) return commit ?? undefined;
    if (revision === undefined) return undefined;
    const rollout = rollouts.get(id);
    if (rollout?.revision === revision) return rollout.commit;
    return commitAt(histories.get(revision) ?? NO_HISTORY, startedAt);
  };
}

async function readRows<T>(
  store: Store,
  table: Table<T>,
  wanted: readonly (string | undefined)[],
): Promise<Map<string, T | undefined>> {
  const ids = [...new Set(wanted)].filter((id) => id !== undefined);
  const rows = await store.getMany(table, ids);
  return new Map(ids.map((id, at) => [id, rows[at]]));
}
