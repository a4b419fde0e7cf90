import type { RolloutAction } from "../../../shared/protocol/api/rollouts.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { type Rollout, ROLLOUTS } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { HttpError } from "../http/errors.ts";
import { claimNodes } from "./claims.ts";
import { withDriverAside } from "./driving/lease.ts";
import { findAffected } from "./driving/targets.ts";
import { refusalOf } from "./machine/actions.ts";
import { isFinished, type State } from "./machine/state.ts";
import { readLiveRollouts, readMembers } from "./reading.ts";
import { load, record } from "./storage.ts";

export function actOnRollout(
  context: Context,
  id: string,
  action: RolloutAction,
  by: string,
): Promise<Rollout> {
  const { store } = context;
  const act = async (transaction: Transaction): Promise<Rollout> => {
    const stored = await load(store, await store.read(ROLLOUTS, id));
    if (stored === undefined) throw new HttpError(404, `There is no rollout '${id}'.`);
    const refusal = refusalOf(stored.state, action);
    if (refusal !== undefined) throw new HttpError(409, refusal);
    const { state, environment } = stored.state.rollout;
    if (isFinished(state)) await reopen(context, transaction, stored.state, action);
    audit(transaction, { by, action: `rollout.${action}`, subject: id, environment });
    return (await record(context, transaction, stored, { kind: "acted", action, by })).state.rollout;
  };
  return withDriverAside(store, id, () => store.update(act));
}

/** For a store that was restored from a backup: no rollout in it goes on by itself. */
export async function suspendRollouts(store: Store): Promise<void> {
  for (const { id } of await readLiveRollouts(store)) {
    await store.update(async (transaction) => {
      const stored = await load(store, await store.read(ROLLOUTS, id));
      if (stored) await record({ store, settings: {} }, transaction, stored, { kind: "restored" });
    });
  }
}

/** A finished rollout has let go of its nodes, and may not take back what a later one did with them. */
async function reopen(
  context: Context,
  transaction: Transaction,
  state: State,
  action: RolloutAction,
): Promise<void> {
  const { rollout, members } = state;
  const names = new Set(members.map(({ name }) => name));
  await claimNodes(context, transaction, rollout, names);
  if (action === "rollback") {
    const affected = await findAffected(context.store, state);
    if (affected.members.length + affected.newcomers.length > 0) return;
  }
  const later = await laterOver(context.store, rollout, names);
  if (later !== undefined) {
    throw new HttpError(
      409,
      `Rollout ${later} has since gone to the nodes of ${rollout.id}; ${action === "retry" ? "retry" : "roll back"} that one.`,
    );
  }
}

/** The newest rollout that came after this one on any of its nodes, and still stands. */
async function laterOver(
  store: Store,
  rollout: Rollout,
  names: ReadonlySet<string>,
): Promise<string | undefined> {
  const later = [...(await store.all(ROLLOUTS)).values()]
    .filter(({ environment, state }) => environment === rollout.environment && state !== "rolled_back")
    .filter(({ startedAt }) => startedAt > rollout.startedAt)
    .sort((a, b) => b.startedAt - a.startedAt);
  for (const other of later) {
    const members = await readMembers(store, other);
    if (members.some(({ name, touched }) => names.has(name) && (touched ?? other.state === "done")))
      return other.id;
  }
  return undefined;
}
