import type { NotUndone, RollbackPreview } from "../../../../shared/protocol/api/rollouts.ts";
import { SECOND } from "../../../../shared/protocol/duration.ts";
import type { Hash } from "../../../../shared/protocol/hash.ts";
import { mapConcurrently } from "../../../../shared/support/concurrency.ts";
import { NODES } from "../../../../shared/store/records/nodes.ts";
import { type Member, type Rollout, ROLLOUTS } from "../../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../../shared/store/store.ts";
import type { Previews } from "../../previews/previews.ts";
import { newcomersWith } from "../completion.ts";
import type { RollbackTargets } from "../machine/machine.ts";
import { rollbackRevisionOf, type RolloutWithMembers } from "../machine/state.ts";
import { notUndoneOf } from "../not-undone.ts";
import { type RollbackPart, type RollbackPreviewer, startRollbackPreviews } from "../rollback-preview.ts";

/** A rollback is urgent, and waits only so long to learn what it leaves behind. */
const PREVIEW_WAIT_MS = 15 * SECOND;

/** The nodes that a rollback concerns, as the fleet is now: a later rollout may have moved some on. */
export async function findAffected(
  store: Store,
  state: RolloutWithMembers,
): Promise<{ members: Member[]; newcomers: Member[] }> {
  const { rollout } = state;
  const names = state.members.map(({ name }) => name);
  const nodes = await store.getMany(NODES, names);
  const earlier = rollout.replaces?.revision;
  const newcomers =
    rollout.replaces && earlier !== rollout.revision
      ? await newcomersWith(store, state, rollout.revision)
      : [];
  return {
    members: state.members.filter((member, index) => isAffected(rollout, member, nodes[index]?.revision)),
    newcomers: newcomers.map((name) => ({ name, attempt: 0, earlier, touched: true })),
  };
}

function isAffected(rollout: Rollout, member: Member, assigned: Hash | undefined): boolean {
  const revision = rollbackRevisionOf(member);
  if (assigned === rollout.revision && revision !== assigned) return true;
  if (revision === undefined) return assigned === undefined && member.touched === true;
  const isToBePruned = member.rollback === "done" && rollout.prune && rollout.takingBack === undefined;
  const isUnfinished = member.drained !== undefined || member.rollback === "due" || isToBePruned === true;
  return isUnfinished && (assigned === revision || assigned === member.earlier);
}

/**
 * Finds what a rollback is to restore and what it cannot. Unless it takes things back, the nodes that had no revision
 * before are left with none.
 */
export async function prepareRollback(
  previewer: RollbackPreviewer,
  state: RolloutWithMembers,
): Promise<{ targets: RollbackTargets; preview: RollbackPreview; notUndone: NotUndone[] }> {
  const { store, previews } = previewer;
  const { rollout } = state;
  const { members, newcomers } = await findAffected(store, state);
  const affected = [...members, ...newcomers];
  const { parts, view, takingBack } = await startRollbackPreviews(previewer, rollout, affected, rollout.by);
  const leftovers = await Promise.all([
    ...parts.map((part) => previewNotUndone(previews, part)),
    view.unassigned.length > 0 ? unassign(store, rollout, view.unassigned) : [],
  ]);
  const isRestored = (member: Member): boolean => (takingBack ?? rollbackRevisionOf(member)) !== undefined;
  const names = new Set(members.filter(isRestored).map(({ name }) => name));
  return {
    targets: { names, newcomers: newcomers.filter(isRestored), takingBack },
    preview: view,
    notUndone: leftovers.flat(),
  };
}

async function previewNotUndone(
  previews: Previews,
  { preview: { id, takesBack }, nodes }: RollbackPart,
): Promise<NotUndone[]> {
  const preview = await previews.waitFor(id, PREVIEW_WAIT_MS);
  if (preview.state !== "done") {
    return [
      { nodes, declarations: [], note: "What is left in place is not known: no worker answered in time." },
    ];
  }
  const { groups, leftBehind } = await previews.view(preview);
  // Where it takes things back, its runs will tell what stayed.
  const staying = takesBack === undefined ? leftBehind : [];
  return [
    ...groups.map((group) => ({ nodes: group.nodes, declarations: group.unmanaged, note: null })),
    ...staying.map((each) =>
      notUndoneOf(
        each.nodes,
        each.things.filter((thing) => thing.new),
      ),
    ),
  ].filter(({ declarations }) => declarations.length > 0);
}

async function unassign(store: Store, rollout: Rollout, nodes: string[]): Promise<NotUndone[]> {
  await mapConcurrently(nodes, 32, (name) =>
    store.update(async (transaction) => {
      const [current, node] = await Promise.all([store.read(ROLLOUTS, rollout.id), store.read(NODES, name)]);
      if (current.value?.fence !== rollout.fence || node.value?.revision !== rollout.revision) return;
      transaction.expect(current).replace(node, { ...node.value, revision: undefined });
    }),
  );
  const note = "Nothing is undone: there was no earlier revision, and now none is assigned.";
  return [{ nodes, declarations: [], note }];
}
