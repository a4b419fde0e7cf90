import type { Hash } from "../../../shared/protocol/hash.ts";
import { ENVIRONMENTS, NODES } from "../../../shared/store/records/nodes.ts";
import { PREVIEWS } from "../../../shared/store/records/previews.ts";
import { mayCollect } from "../../../shared/store/records/retention.ts";
import { BLOBS_KEY, PUSHES, type Revision, REVISIONS } from "../../../shared/store/records/revisions.ts";
import { RUNS } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { heldByRollouts } from "../rollouts/retention.ts";

/** Deletes the revisions that no record names, and the files that only they held. Any push meanwhile voids it. */
export async function collectRevisions({ store }: Context, graceMs: number): Promise<void> {
  const transaction = new Transaction().expect(await store.read(PUSHES, "count"));
  if (!(await mayCollect(store, transaction))) return;
  const revisions = await store.all(REVISIONS);
  const old = [...revisions].filter(([, { pushedAt }]) => store.now() - pushedAt > graceMs).map(([id]) => id);
  const unused = await unusedAmong(store, old);
  if (unused.size === 0) return;

  const all = [...revisions];
  const stillUsed = new Set(all.flatMap(([id, revision]) => (unused.has(id) ? [] : filesOf(revision))));
  const released = new Set(all.flatMap(([id, revision]) => (unused.has(id) ? filesOf(revision) : [])));
  for (const id of unused) transaction.delete(REVISIONS, id);
  for (const hash of released) if (!stillUsed.has(hash)) transaction.command("HDEL", BLOBS_KEY, hash);
  await store.commit(transaction);
}

/** Holders are read in the order in which a revision passes between them, so none slips through on its way. */
async function unusedAmong(store: Store, candidates: readonly Hash[]): Promise<Set<Hash>> {
  const unused = new Set(candidates);
  const keep = (...ids: (Hash | undefined)[]): void => ids.forEach((id) => unused.delete(id ?? ""));
  const holders = [
    () => store.each(PREVIEWS, ({ revision }) => keep(revision)),
    async () => keep(...(await heldByRollouts(store)).revisions),
    () => store.each(ENVIRONMENTS, ({ revision }) => keep(revision)),
    () => store.each(NODES, ({ revision }) => keep(revision)),
    () =>
      store.each(RUNS, ({ revision, task }) =>
        keep(revision, task.kind === "command" ? undefined : task.revision),
      ),
  ];
  for (const readHolder of holders) if (unused.size > 0) await readHolder();
  return unused;
}

function filesOf({ files, library }: Revision): Hash[] {
  return [...Object.values(files), ...Object.values(library)];
}
