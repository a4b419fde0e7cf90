import type { Hash } from "../../../shared/protocol/hash.ts";
import { POLICY_FILES } from "../../../shared/store/content.ts";
import { ENVIRONMENTS, NODES } from "../../../shared/store/records/nodes.ts";
import { PREVIEWS } from "../../../shared/store/records/previews.ts";
import { PUSHES, type Revision, REVISIONS } from "../../../shared/store/records/revisions.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { RetentionStores } from "./nodes.ts";
import { heldByRollouts } from "./rollouts.ts";

/** Deletes the revisions that no record names, and the files that only they held. After a push meanwhile, it deletes nothing. */
export async function collectRevisions(stores: RetentionStores, graceMs: number): Promise<void> {
  const { store, content, retentionState } = stores;
  const transaction = new Transaction().expect(await store.read(PUSHES, "count"));
  if (!(await retentionState.mayDelete(transaction))) return;
  const revisions = await store.all(REVISIONS);
  const old = [...revisions].filter(([, { pushedAt }]) => store.now() - pushedAt > graceMs).map(([id]) => id);
  const unused = await unusedAmong(stores, old);
  if (unused.size === 0) return;

  const all = [...revisions];
  const stillUsed = new Set(all.flatMap(([id, revision]) => (unused.has(id) ? [] : filesOf(revision))));
  const released = new Set(all.flatMap(([id, revision]) => (unused.has(id) ? filesOf(revision) : [])));
  for (const id of unused) transaction.delete(REVISIONS, id);
  for (const hash of released) if (!stillUsed.has(hash)) content.delete(transaction, POLICY_FILES, hash);
  await store.commit(transaction);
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
