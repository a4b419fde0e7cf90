import type { Hash } from "../../../shared/protocol/hash.ts";
import { CONFIGURATIONS, ENVIRONMENTS, NODES } from "../../../shared/store/records/nodes.ts";
import { CATCH_UPS, type Rollout } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { dropCatchUp } from "./catch-up.ts";
import { rollbackRevisionOf, type State, takesPart } from "./machine/state.ts";

/** Leaves word for the nodes that a finished rollout did not reach. */
export async function complete(store: Store, transaction: Transaction, state: State): Promise<void> {
  const { rollout } = state;
  const { id, environment } = rollout;
  const members = state.members.filter((member) => takesPart(rollout, member));
  const owed = new Map<string, Hash | undefined>(
    members
      .filter(({ result }) => result?.verdict === "missed")
      .map((member) => [member.name, member.rollback ? rollbackRevisionOf(member) : rollout.revision]),
  );
  if (rollout.replaces && !rollout.rollback) {
    transaction.put(ENVIRONMENTS, environment, { revision: rollout.revision });
    for (const name of await outsidersOn(store, state, rollout.replaces.revision))
      owed.set(name, rollout.revision);
  }

  const names = new Set(members.map(({ name }) => name));
  for (const [node, older] of await store.all(CATCH_UPS)) {
    if (names.has(node) || owed.has(node)) dropCatchUp(transaction, node, older);
  }
  const nodes = await store.getMany(NODES, [...owed.keys()]);
  for (const [index, [node, revision]] of [...owed].entries()) {
    if (revision === undefined) continue;
    const catchUp = { rollout: id, fence: rollout.fence, environment, revision, attempt: 0 };
    transaction.put(CATCH_UPS, node, { ...catchUp, from: nodes[index]?.revision });
  }
}

/** Keeps a revision that is being rolled back from reaching any further node. */
export async function recall(store: Store, transaction: Transaction, rollout: Rollout): Promise<void> {
  const [environment, catchUps] = await Promise.all([
    store.read(ENVIRONMENTS, rollout.environment),
    store.all(CATCH_UPS),
  ]);
  if (rollout.replaces && environment.value?.revision === rollout.revision) {
    transaction.replace(environment, rollout.replaces);
  }
  for (const [node, catchUp] of catchUps) {
    if (catchUp.rollout === rollout.id) dropCatchUp(transaction, node, catchUp);
  }
}

/** The nodes that joined a rollout's environment after its start, and have the given revision. */
export async function outsidersOn(
  store: Store,
  { rollout, members }: State,
  revision: Hash | undefined,
): Promise<string[]> {
  const inside = new Set(members.map(({ name }) => name));
  const others = (await store.redis.hkeys(CONFIGURATIONS.key)).filter((name) => !inside.has(name));
  const configurations = await store.getMany(CONFIGURATIONS, others);
  const outsiders = others.filter(
    (_, index) => configurations[index]?.chef_environment === rollout.environment,
  );
  const nodes = await store.getMany(NODES, outsiders);
  return outsiders.filter((_, index) => nodes[index]?.revision === revision).sort();
}
