import { type Member, type Rollout, ROLLOUT_RESERVATIONS } from "../../../shared/store/records/rollouts.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { HttpError } from "../http/errors.ts";
import { isFinished } from "./machine/state.ts";
import { loadRollout, type RolloutStores, transitionRollout } from "./transition.ts";

/**
 * Reserves nodes for a rollout, as part of a transaction. It is refused while a running or paused rollout has
 * any of them, and supersedes the halted ones that do. Returns the members of those.
 */
export async function reserveNodes(
  stores: RolloutStores,
  transaction: Transaction,
  { id, environment }: Pick<Rollout, "id" | "environment">,
  names: ReadonlySet<string>,
): Promise<Member[]> {
  const { store, rolloutStore } = stores;
  const reservations = await store.read(ROLLOUT_RESERVATIONS, environment);
  transaction.replace(reservations, (reservations.value ?? 0) + 1);
  const superseded: (readonly Member[])[] = [];
  for (const live of await rolloutStore.live()) {
    if (live.id === id || live.environment !== environment) continue;
    const other = await loadRollout(stores, live.id);
    const shared = other?.state.members.find(({ name }) => names.has(name));
    if (other === undefined || shared === undefined || isFinished(other.state.rollout.state)) continue;
    const { state } = other.state.rollout;
    if (state !== "halted") {
      const advice = `Let it finish, or end it with 'mosa rollout abort ${live.id}'.`;
      throw new HttpError(
        409,
        `Rollout ${live.id} is ${state} on some of the same nodes, such as ${shared.name}. ${advice}`,
      );
    }
    await transitionRollout(stores, transaction, other, { kind: "superseded", by: id });
    superseded.push(other.state.members);
  }
  return superseded.flat();
}
