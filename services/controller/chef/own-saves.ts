import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { applyNodeEdit, isSameJson } from "../../../shared/protocol/nodes/node-patch.ts";
import { CHEF_COPIES } from "../../../shared/store/records/nodes.ts";
import { TOKENS } from "../../../shared/store/records/tokens.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Caller } from "../access/caller.ts";
import { HttpError } from "../http/errors.ts";
import type { NodeWriter } from "../nodes/records.ts";

// chef-client reads its node, works for minutes, and saves all of it without a condition. To tell its changes from
// what is merely out of date, the server remembers the copy that the client holds.

export function requireOwnNode({ role, name }: Caller, node: string): void {
  if (role === "node" && name !== node) {
    throw new HttpError(403, `The key of the node '${name}' has no access to the node '${node}'.`);
  }
}

export function saveOwnCopy(transaction: Transaction, configuration: Configuration): void {
  transaction.put(CHEF_COPIES, configuration.name, configuration);
}

/** What to store when a node's own key saves `wanted`. `knowsCurrent` says that its copy is the stored one. */
export async function mergeOwnSave(
  { store, allowNodeEdits }: NodeWriter,
  transaction: Transaction,
  current: Configuration,
  wanted: Configuration,
  knowsCurrent: boolean,
): Promise<Configuration> {
  const copy = await store.read(CHEF_COPIES, current.name);
  const base = knowsCurrent ? current : copy.value;
  const edited = applyNodeEdit(current, { base: base ?? current, wanted }, allowNodeEdits);
  if ("refusal" in edited) throw new HttpError(403, edited.refusal);
  if (base === undefined && !isSameJson(wanted, current)) {
    throw new HttpError(409, `Read the node '${current.name}' before saving it, so that no edit is lost.`);
  }
  // The client ignores the answer, so its next save starts from what it sent.
  saveOwnCopy(transaction.expect(copy), wanted);
  return edited.configuration;
}

/** A deleted node's own key goes with it, or its next run would bring it back. */
export async function forgetChefNode(store: Store, transaction: Transaction, name: string): Promise<void> {
  const key = await store.read(TOKENS, name);
  transaction.expect(key).delete(CHEF_COPIES, name);
  if (key.value?.role === "node") transaction.delete(TOKENS, name);
}
