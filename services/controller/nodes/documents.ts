import {
  blankConfiguration,
  blankRuntime,
  type Configuration,
} from "../../../shared/protocol/nodes/configuration.ts";
import type { NodeRecords, NodeView } from "../../../shared/protocol/nodes/node-document.ts";
import { isSameJson } from "../../../shared/protocol/nodes/node-patch.ts";
import { CONFIGURATIONS, RUNTIMES } from "../../../shared/store/records/nodes.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { type Caller, demandReach } from "../access/caller.ts";
import { mergeOwnSave, noteOwnCopy } from "../chef/own-saves.ts";
import type { Context } from "../context.ts";
import { HttpError } from "../http/errors.ts";
import { auditNode, findNode, putConfiguration } from "./records.ts";
import { removeNode } from "./removal.ts";
import { demandMatch } from "./representation.ts";

// Reading and writing a node through one of its three routes. Under the view "configuration" the runtime record
// is never touched, and a blank one stands in for it.

export interface NodeRequest {
  readonly caller: Caller;
  readonly name: string;
  readonly view: NodeView;
  readonly ifMatch?: string;
}

/** `isSeen` is false for HEAD, from which a node's own key learns nothing. */
export function readNode({ store }: Context, request: NodeRequest, isSeen: boolean): Promise<NodeRecords> {
  const { caller, name, view } = request;
  return store.update(async (transaction) => {
    const row = await findNode(store, caller, name);
    if (caller.role === "node" && view !== "runtime" && isSeen)
      noteOwnCopy(transaction.expect(row), row.value);
    return withRuntime(store, transaction, row.value, { ...request, ifMatch: undefined });
  });
}

export function createNode(
  context: Context,
  { caller, name, view }: NodeRequest,
  given: NodeRecords,
): Promise<void> {
  const { store } = context;
  return store.update(async (transaction) => {
    demandReach(caller, given.configuration.chef_environment);
    const row = await store.read(CONFIGURATIONS, name);
    if (row.value !== undefined) throw new HttpError(409, "Node already exists");
    const configuration =
      caller.role === "node"
        ? await mergeOwnSave(context, transaction, blankConfiguration(name), given.configuration, true)
        : given.configuration;
    putConfiguration(transaction, row, configuration, authorOf(caller));
    if (view !== "configuration") transaction.put(RUNTIMES, name, given.runtime);
  });
}

export function replaceNode(
  context: Context,
  request: NodeRequest,
  given: NodeRecords,
): Promise<NodeRecords> {
  const { store } = context;
  const { caller, name, view, ifMatch } = request;
  return store.update(async (transaction) => {
    const row = await findNode(store, caller, name);
    const stored = await withRuntime(store, transaction, row.value, request);
    let wanted = view === "runtime" ? row.value : given.configuration;
    if (caller.role === "node" && view !== "runtime") {
      wanted = await mergeOwnSave(context, transaction, row.value, wanted, ifMatch?.includes('"') ?? false);
    }
    demandReach(caller, wanted.chef_environment);
    const configuration = putConfiguration(transaction, row, wanted, authorOf(caller));
    if (view === "configuration" || isSameJson(stored.runtime, given.runtime))
      return { ...stored, configuration };
    transaction.put(RUNTIMES, name, given.runtime);
    // A node's report of itself is routine, as a run's is.
    if (caller.role !== "node") auditNode(transaction, caller, "node.edit", configuration, "runtime");
    return { configuration, runtime: given.runtime };
  });
}

export function deleteNode({ store }: Context, request: NodeRequest): Promise<NodeRecords> {
  const { caller, name } = request;
  return store.update(async (transaction) => {
    const row = await findNode(store, caller, name);
    const stored = await withRuntime(store, transaction.expect(row), row.value, request);
    await removeNode(store, transaction, name, `The node was deleted by ${caller.name}.`);
    auditNode(transaction, caller, "node.delete", row.value);
    return stored;
  });
}

/** Adds the runtime record where the view has it, and holds the request to its `If-Match`. */
async function withRuntime(
  store: Store,
  transaction: Transaction,
  configuration: Configuration,
  { name, view, ifMatch }: NodeRequest,
): Promise<NodeRecords> {
  const row = view === "configuration" ? undefined : await store.read(RUNTIMES, name);
  const records = { configuration, runtime: row?.value ?? blankRuntime(name) };
  demandMatch(ifMatch, records, view);
  if (row && ifMatch !== undefined) transaction.expect(row);
  return records;
}

function authorOf({ name, role }: Caller): string {
  return role === "node" ? `node:${name}` : name;
}
