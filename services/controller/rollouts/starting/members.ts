import type { Cap } from "../../../../shared/protocol/api/rollouts.ts";
import type { Configuration } from "../../../../shared/protocol/nodes/configuration.ts";
import { UserError } from "../../../../shared/protocol/errors.ts";
import type { Hash } from "../../../../shared/protocol/hash.ts";
import { isNodeKey, valuesOf } from "../../../../shared/protocol/nodes/selector.ts";
import { mapConcurrently } from "../../../../shared/service/concurrency.ts";
import { NODES } from "../../../../shared/store/records/nodes.ts";
import type { Member } from "../../../../shared/store/records/rollouts.ts";
import { latestFacts } from "../../../../shared/store/records/selection.ts";
import type { Store } from "../../../../shared/store/store.ts";
import { hasFailed, rollbackRevisionOf } from "../machine/state.ts";

/** The nodes as members, with what each shares with others under the caps. */
export async function membersUnder(
  store: Store,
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
    const facts = needsFacts ? await latestFacts(store, node.name) : undefined;
    return {
      name: node.name,
      attempt: 0,
      shares: caps.map(({ key }) => [...new Set(valuesOf(key, node, facts))]),
    };
  });
  // A misspelt key would protect nothing.
  const idle = caps.find((_, at) => !members.some(({ shares }) => shares[at]?.length));
  if (idle)
    throw new UserError(`No selected node has a value for '${idle.key}', so a cap on it would do nothing.`);
  return members;
}

/** Notes what each would be rolled back to, and takes over what superseded rollouts left unfinished. */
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
    ...legacyOf(former.get(member.name)),
    earlier: nodes[index]?.revision ?? environmentRevision,
  }));
}

function legacyOf(former: Member | undefined): Pick<Member, "ailing" | "drained"> {
  if (former === undefined || former.work !== undefined) return {};
  const isAiling = hasFailed(former) || (former.ailing !== undefined && former.result === undefined);
  return {
    ailing: isAiling ? { lastGood: rollbackRevisionOf(former) } : undefined,
    // Someone may have put it back into service since.
    drained: former.drained && "perhaps",
  };
}
