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
import { type Caller, requireReach } from "../access/caller.ts";
import { mergeOwnSave, saveOwnCopy } from "../chef/own-saves.ts";
import { HttpError } from "../http/errors.ts";
import { auditNode, findNode, type NodeWriter, putConfiguration } from "../nodes/records.ts";
import { type RemovalStores, removeNode } from "./removal.ts";
import { requireMatch } from "./representation.ts";

// Reading and writing a node through one of its three routes. Under the view "configuration" the runtime record
// is never touched, and a blank one stands in for it.

export interface NodeRequest {
  readonly caller: Caller;
  readonly name: string;
  readonly view: NodeView;
  readonly ifMatch?: string;
}

/** `hasBody` is false for HEAD, which gives a node's own Chef client no new copy. */
export function readNode(store: Store, request: NodeRequest, hasBody: boolean): Promise<NodeRecords> {
  const { caller, name, view } = request;
  return store.update(async (transaction) => {
    const row = await findNode(store, caller, name);
    if (caller.role === "node" && view !== "runtime" && hasBody)
      saveOwnCopy(transaction.expect(row), row.value);
    return withRuntime(store, transaction, row.value, { ...request, ifMatch: undefined });
  });
}

export function createNode(
  writer: NodeWriter,
  { caller, name, view }: NodeRequest,
  given: NodeRecords,
): Promise<void> {
  const { store } = writer;
  return store.update(async (transaction) => {
    requireReach(caller, given.configuration.chef_environment);
    const row = await store.read(CONFIGURATIONS, name);
    if (row.value !== undefined) throw new HttpError(409, "Node already exists");
    const configuration =
      caller.role === "node"
        ? await mergeOwnSave(writer, transaction, blankConfiguration(name), given.configuration, true)
        : given.configuration;
    putConfiguration(transaction, row, configuration, authorOf(caller));
    if (view !== "configuration") transaction.put(RUNTIMES, name, given.runtime);
  });
}

export function replaceNode(
  writer: NodeWriter,
  request: NodeRequest,
  given: NodeRecords,
): Promise<NodeRecords> {
  const { store } = writer;
  const { caller, name, view, ifMatch } = request;
  return store.update(async (transaction) => {
    const row = await findNode(store, caller, name);
    const stored = await withRuntime(store, transaction, row.value, request);
    let wanted = view === "runtime" ? row.value : given.configuration;
    if (caller.role === "node" && view !== "runtime") {
      wanted = await mergeOwnSave(writer, transaction, row.value, wanted, ifMatch?.includes('"') ?? false);
    }
    requireReach(caller, wanted.chef_environment);
    const configuration = putConfiguration(transaction, row, wanted, authorOf(caller));
    if (view === "configuration" || isSameJson(stored.runtime, given.runtime))
      return { ...stored, configuration };
    transaction.put(RUNTIMES, name, given.runtime);
    // A node's report of itself is routine, as a run's is.
    if (caller.role !== "node") auditNode(transaction, caller, "node.edit", configuration, "runtime");
    return { configuration, runtime: given.runtime };
  });
}

export function deleteNode(stores: RemovalStores, request: NodeRequest): Promise<NodeRecords> {
  const { store } = stores;
  const { caller, name } = request;
  return store.update(async (transaction) => {
    const row = await findNode(store, caller, name);
    const stored = await withRuntime(store, transaction.expect(row), row.value, request);
    await removeNode(stores, transaction, name, `The node was deleted by ${caller.name}.`);
    auditNode(transaction, caller, "node.delete", row.value);
    return stored;
  });
}

/** Adds the runtime record where the view has it, and checks the request's `If-Match`. */
async function withRuntime(
  store: Store,
  transaction: Transaction,
  configuration: Configuration,
  { name, view, ifMatch }: NodeRequest,
): Promise<NodeRecords> {
  const row = view === "configuration" ? undefined : await store.read(RUNTIMES, name);
  const records = { configuration, runtime: row?.value ?? blankRuntime(name) };
  requireMatch(ifMatch, records, view);
  if (row && ifMatch !== undefined) transaction.expect(row);
  return records;
}

function authorOf({ name, role }: Caller): string {
  return role === "node" ? `node:${name}` : name;
}
