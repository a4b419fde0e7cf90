import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { BLANK_NODE, NODES } from "../../../shared/store/records/nodes.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Caller } from "../access/caller.ts";
import { revokeEnrolment } from "../access/enrolment.ts";
import { HttpError } from "../http/errors.ts";
import { auditNode, findNode } from "./records.ts";

// The ways to keep work off a node without deleting it.

/** A run that is under way goes on. Each one behind it is cancelled when it would start. */
export function lockNode(store: Store, caller: Caller, name: string, reason: string): Promise<Configuration> {
  return store.update(async (transaction) => {
    const [node, row] = await Promise.all([findNode(store, caller, name), store.read(NODES, name)]);
    const lock = { reason, by: caller.name, at: store.now() };
    transaction.expect(node).replace(row, { ...(row.value ?? BLANK_NODE), lock });
    auditNode(transaction, caller, "node.lock", node.value, reason);
    return node.value;
  });
}

export function unlockNode(store: Store, caller: Caller, name: string): Promise<Configuration> {
  return store.update(async (transaction) => {
    const [node, row] = await Promise.all([findNode(store, caller, name), store.read(NODES, name)]);
    if (row.value?.lock) {
      transaction.expect(node).replace(row, { ...row.value, lock: undefined });
      auditNode(transaction, caller, "node.unlock", node.value);
    }
    return node.value;
  });
}

export function revokeNode(store: Store, caller: Caller, name: string): Promise<Configuration> {
  return store.update(async (transaction) => {
    const node = await findNode(store, caller, name);
    const wasEnrolled = await revokeEnrolment(store, transaction.expect(node), name);
    if (!wasEnrolled) throw new HttpError(409, `No agent is enrolled as '${name}'.`);
    auditNode(transaction, caller, "node.revoke", node.value);
    return node.value;
  });
}
