import type { Hash } from "../../../shared/protocol/hash.ts";
import { POLICY_FILES } from "../../../shared/store/content.ts";
import { ENVIRONMENTS, NODES } from "../../../shared/store/records/nodes.ts";
import { PREVIEWS } from "../../../shared/store/records/previews.ts";
import {
  NO_HISTORY,
  PUSH_USAGE,
  REVISION_HISTORIES,
  type RevisionHistory,
} from "../../../shared/store/records/revision-histories.ts";
import { PUSHES, type Revision, REVISIONS } from "../../../shared/store/records/revisions.ts";
import type { Store } from "../../../shared/store/store.ts";
import { rowOf } from "../../../shared/store/table.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { RetentionStores } from "./nodes.ts";
import { heldByRollouts } from "./rollouts.ts";

export interface RevisionLifetimes {
  /** After its push. */
  readonly graceMs: number;
  /** After the last rollout to or from it. */
  readonly keepRevisionsMs: number;
}

/** Deletes the revisions that no record names, and the files that only they held. After a push meanwhile, it deletes nothing. */
export async function collectRevisions(stores: RetentionStores, lifetimes: RevisionLifetimes): Promise<void> {
  const { store, content, retentionState } = stores;
  const transaction = new Transaction().expect(await store.read(PUSHES, "count"));
  if (!(await retentionState.mayDelete(transaction))) return;
  const revisions = await store.all(REVISIONS);
  const all = [...revisions];
  const histories = await store.all(REVISION_HISTORIES);
  const old = all.filter(([id, revision]) => keptUntil(revision, histories.get(id), lifetimes) < store.now());
  const unused = await unusedAmong(
    stores,
    old.map(([id]) => id),
  );
  // A controller of the first release deletes a revision without its history.
  const orphans = [...histories.keys()].filter((id) => !revisions.has(id));
  if (unused.size + orphans.length === 0) return;

  const stillUsed = new Set(all.flatMap(([id, revision]) => (unused.has(id) ? [] : filesOf(revision))));
  const released = new Set(all.flatMap(([id, revision]) => (unused.has(id) ? filesOf(revision) : [])));
  for (const id of [...unused, ...orphans]) {
    transaction.expect(rowOf(REVISION_HISTORIES, id, histories.get(id)));
    transaction.delete(REVISIONS, id).delete(REVISION_HISTORIES, id);
  }
  for (const hash of released) if (!stillUsed.has(hash)) content.delete(transaction, POLICY_FILES, hash);
  await store.commit(transaction);
}

/** Forgets the tokens whose pushes have all expired. */
export async function collectPushUsage(store: Store): Promise<void> {
  for (const [token, usage] of await store.all(PUSH_USAGE)) {
    if (Object.values(usage).some(({ expiresAt }) => expiresAt > store.now())) continue;
    await store.commit(new Transaction().expect(rowOf(PUSH_USAGE, token, usage)).delete(PUSH_USAGE, token));
  }
}

function keptUntil(
  { pushedAt }: Revision,
  { expiresAt, usedAt }: RevisionHistory = NO_HISTORY,
  { graceMs, keepRevisionsMs }: RevisionLifetimes,
): number {
  return expiresAt ?? Math.max(pushedAt + graceMs, usedAt === undefined ? 0 : usedAt + keepRevisionsMs);
}

/** Holders are read in the order in which a revision passes between them, so none is missed while it moves. */
async function unusedAmong(
  { store, runHistory }: RetentionStores,
  candidates: readonly Hash[],
): Promise<Set<Hash>> {
  const unused = new Set(candidates);
  const keep = (...ids: (Hash | undefined)[]): void => ids.forEach((id) => unused.delete(id ?? ""));
  const holders = [
    () => store.each(PREVIEWS, ({ revision }) => keep(revision)),
    async () => keep(...(await heldByRollouts(store)).revisions),
    () => store.each(ENVIRONMENTS, ({ revision }) => keep(revision)),
    () => store.each(NODES, ({ revision }) => keep(revision)),
    () => runHistory.each(({ revision, task }) => keep(revision, task.revision)),
  ];
  for (const readHolder of holders) if (unused.size > 0) await readHolder();
  return unused;
}

function filesOf({ files, library }: Revision): Hash[] {
  return [...Object.values(files), ...Object.values(library)];
}
