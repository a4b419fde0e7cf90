import type { Hash } from "../../../shared/protocol/hash.ts";
import { CONFIGURATIONS, ENVIRONMENTS, NODES } from "../../../shared/store/records/nodes.ts";
import { CATCH_UPS, type Rollout } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { dropCatchUp, putCatchUp } from "./catch-up.ts";
import {
  allowsMassRemoval,
  rollbackRevisionOf,
  type RolloutWithMembers,
  takeBackTo,
  takesPart,
} from "./machine/state.ts";

/** Gives the environment a finished rollout's revision, and marks the nodes that it missed to catch up. */
export async function complete(
  store: Store,
  transaction: Transaction,
  state: RolloutWithMembers,
): Promise<void> {
  const { rollout } = state;
  const { id, environment } = rollout;
  const members = state.members.filter((member) => takesPart(rollout, member));
  const behind = new Map<string, Hash | undefined>(
    members
      .filter(({ result }) => result?.verdict === "missed")
      .map((member) => [member.name, member.rollback ? rollbackRevisionOf(member) : rollout.revision]),
  );
  if (rollout.replaces && !rollout.rollback) {
    transaction.put(ENVIRONMENTS, environment, { revision: rollout.revision });
    for (const name of await newcomersWith(store, state, rollout.replaces.revision))
      behind.set(name, rollout.revision);
  }

  const names = new Set(members.map(({ name }) => name));
  for (const [node, older] of await store.all(CATCH_UPS)) {
    if (names.has(node) || behind.has(node)) dropCatchUp(transaction, node, older);
  }
  const nodes = await store.getMany(NODES, [...behind.keys()]);
  for (const [index, [node, revision]] of [...behind].entries()) {
    if (revision === undefined) continue;
    putCatchUp(transaction, node, {
      rollout: id,
      fence: rollout.fence,
      environment,
      revision,
      takesBack: takeBackTo(revision, rollout),
      // A newcomer was in no preview.
      allowMassRemoval: names.has(node) ? allowsMassRemoval(rollout) : undefined,
      from: nodes[index]?.revision,
      attempt: 0,
    });
  }
}

/** Keeps a revision that is being rolled back from reaching any further node. */
export async function undoCompletion(
  store: Store,
  transaction: Transaction,
  rollout: Rollout,
): Promise<void> {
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
export async function newcomersWith(
  store: Store,
  { rollout, members }: RolloutWithMembers,
  revision: Hash | undefined,
): Promise<string[]> {
  const inside = new Set(members.map(({ name }) => name));
  const others = (await store.ids(CONFIGURATIONS)).filter((name) => !inside.has(name));
  const configurations = await store.getMany(CONFIGURATIONS, others);
  const newcomers = others.filter(
    (_, index) => configurations[index]?.chef_environment === rollout.environment,
  );
  const nodes = await store.getMany(NODES, newcomers);
  return newcomers.filter((_, index) => nodes[index]?.revision === revision).sort();
}
