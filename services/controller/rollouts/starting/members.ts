import type { Cap } from "../../../../shared/protocol/api/rollouts.ts";
import { UserError } from "../../../../shared/protocol/errors.ts";
import type { Hash } from "../../../../shared/protocol/hash.ts";
import type { Configuration } from "../../../../shared/protocol/nodes/configuration.ts";
import { isNodeKey, valuesOf } from "../../../../shared/protocol/nodes/selector.ts";
import { mapConcurrently } from "../../../../shared/support/concurrency.ts";
import type { Inventory } from "../../../../shared/store/inventory.ts";
import { NODES } from "../../../../shared/store/records/nodes.ts";
import type { Member } from "../../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../../shared/store/store.ts";
import { hasFailed, rollbackRevisionOf } from "../machine/state.ts";

/** The nodes as members, each with its values for the caps' keys. */
export async function membersWithCapValues(
  inventory: Inventory,
  nodes: readonly Configuration[],
  caps: readonly Cap[] = [],
): Promise<Member[]> {
  if (caps.length === 0) return nodes.map(({ name }) => ({ name, attempt: 0 }));
  const unknown = caps.find(({ key }) => !isNodeKey(key));
  if (unknown) {
    throw new UserError(
      `Nodes cannot be capped by '${unknown.key}'; use tag, run_list, normal.PATH or facts.PATH.`,
    );
  }
  const needsFacts = caps.some(({ key }) => key.startsWith("facts."));
  const members = await mapConcurrently(nodes, 64, async (node) => {
    const facts = needsFacts ? await inventory.facts(node.name) : undefined;
    return {
      name: node.name,
      attempt: 0,
      capValues: caps.map(({ key }) => [...new Set(valuesOf(key, node, facts))]),
    };
  });
  // A misspelt key would protect nothing.
  const unused = caps.find((_, at) => !members.some(({ capValues }) => capValues[at]?.length));
  if (unused)
    throw new UserError(`No selected node has a value for '${unused.key}', so a cap on it would do nothing.`);
  return members;
}

/** Records what each would be rolled back to, and takes over what superseded rollouts left unfinished. */
export async function withHistory(
  store: Store,
  members: readonly Member[],
  environmentRevision: Hash | undefined,
  superseded: readonly Member[],
): Promise<Member[]> {
  const names = members.map(({ name }) => name);
  const nodes = await store.getMany(NODES, names);
  const former = new Map(superseded.map((member) => [member.name, member]));
  return members.map((member, index) => ({
    ...member,
    ...inheritedFrom(former.get(member.name)),
    earlier: nodes[index]?.revision ?? environmentRevision,
  }));
}

function inheritedFrom(former: Member | undefined): Pick<Member, "failedEarlier" | "drained"> {
  if (former === undefined || former.work !== undefined) return {};
  const hasFailedEarlier =
    hasFailed(former) || (former.failedEarlier !== undefined && former.result === undefined);
  return {
    failedEarlier: hasFailedEarlier ? { lastGood: rollbackRevisionOf(former) } : undefined,
    // Someone may have put it back into service since.
    drained: former.drained && "perhaps",
  };
}
