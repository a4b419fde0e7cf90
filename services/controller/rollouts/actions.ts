import type { RollbackPreview, RolloutAction } from "../../../shared/protocol/api/rollouts.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { type Rollout, ROLLOUTS } from "../../../shared/store/records/rollouts.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import { HttpError } from "../http/errors.ts";
import type { Previews } from "../previews/previews.ts";
import { reserveNodes } from "./reservations.ts";
import { withDriverPaused } from "./driving/lease.ts";
import { findAffected } from "./driving/targets.ts";
import { refusalOf } from "./machine/actions.ts";
import { isFinished, type RolloutWithMembers } from "./machine/state.ts";
import { startRollbackPreviews } from "./rollback-preview.ts";
import { type LoadedRollout, loadRollout, type RolloutStores, transitionRollout } from "./transition.ts";

export function actOnRollout(
  stores: RolloutStores,
  id: string,
  action: RolloutAction,
  by: string,
  prune = false,
): Promise<Rollout> {
  const { store } = stores;
  const act = async (transaction: Transaction): Promise<Rollout> => {
    const loaded = await loadFor(stores, transaction, id, action, prune);
    const { environment, commit } = loaded.state.rollout;
    const detail = prune ? "with prune" : undefined;
    audit(transaction, { by, action: `rollout.${action}`, subject: id, environment, commit, detail });
    return (await transitionRollout(stores, transaction, loaded, { kind: "acted", action, by, prune })).state
      .rollout;
  };
  return withDriverPaused(store, id, () => store.update(act));
}

/** Starts previews of what a rollback would do now. It is refused where the rollback would be, and changes nothing. */
export async function previewRollback(
  stores: RolloutStores & { readonly previews: Previews },
  id: string,
  by: string,
  prune = false,
): Promise<RollbackPreview> {
  const { state } = await loadFor(stores, new Transaction(), id, "rollback", prune);
  const rollout = prune ? { ...state.rollout, prune } : state.rollout;
  const { members, newcomers } = await findAffected(stores.store, { ...state, rollout });
  return (await startRollbackPreviews(stores, rollout, [...members, ...newcomers], by)).view;
}

/** Loads a rollout that allows the action, and reopens it in the transaction if it has finished. */
async function loadFor(
  stores: RolloutStores,
  transaction: Transaction,
  id: string,
  action: RolloutAction,
  prune: boolean,
): Promise<LoadedRollout> {
  const loaded = await loadRollout(stores, id);
  if (loaded === undefined) throw new HttpError(404, `There is no rollout '${id}'.`);
  const refusal = refusalOf(loaded.state, action, prune);
  if (refusal !== undefined) throw new HttpError(409, refusal);
  if (isFinished(loaded.state.rollout.state)) await reopen(stores, transaction, loaded.state, action);
  return loaded;
}

/** For a store that was restored from a backup: no rollout in it goes on by itself. */
export async function suspendRollouts(stores: RolloutStores): Promise<void> {
  for (const { id } of await stores.rolloutStore.live()) {
    await stores.store.update(async (transaction) => {
      const loaded = await loadRollout(stores, id);
      if (loaded) await transitionRollout(stores, transaction, loaded, { kind: "restored" });
    });
  }
}

/** Reserves a finished rollout's nodes again. That is refused if it would undo what a later rollout did to them. */
async function reopen(
  stores: RolloutStores,
  transaction: Transaction,
  state: RolloutWithMembers,
  action: RolloutAction,
): Promise<void> {
  const { rollout, members } = state;
  const names = new Set(members.map(({ name }) => name));
  await reserveNodes(stores, transaction, rollout, names);
  // After a finished rollback, only a later rollout can have given a node the revision again.
  if (action === "rollback" && rollout.state !== "rolled_back") {
    const affected = await findAffected(stores.store, state);
    if (affected.members.length + affected.newcomers.length > 0) return;
  }
  const later = await laterRolloutOn(stores, rollout, names);
  if (later !== undefined) {
    throw new HttpError(
      409,
      `Rollout ${later} has since gone to the nodes of ${rollout.id}; ${action === "retry" ? "retry" : "roll back"} that one.`,
    );
  }
}

/** The newest rollout that came after this one on any of its nodes, and was not rolled back. */
async function laterRolloutOn(
  { store, rolloutStore }: RolloutStores,
  rollout: Rollout,
  names: ReadonlySet<string>,
): Promise<string | undefined> {
  const later = [...(await store.all(ROLLOUTS)).values()]
    .filter(({ environment, state }) => environment === rollout.environment && state !== "rolled_back")
    .filter(({ startedAt }) => startedAt > rollout.startedAt)
    .sort((a, b) => b.startedAt - a.startedAt);
  for (const other of later) {
    const members = await rolloutStore.members(other);
    if (members.some(({ name, touched }) => names.has(name) && (touched ?? other.state === "done")))
      return other.id;
  }
  return undefined;
}
