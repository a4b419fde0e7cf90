import { partIdOf } from "../../protocol/hash.ts";
import type { PartId } from "../../protocol/run.ts";
import { pack, unpack } from "../packing.ts";
import type { Store } from "../store.ts";
import { keyOf } from "../table.ts";
import type { Transaction } from "../transaction.ts";

// Snapshots, plans and pinned configurations are immutable parts, named by their content. Each node has its
// own, so nothing that one node sends can reach another's, and they can be collected node by node.
// A part is always written by the same transaction as the record that refers to it.

export class MissingPartError extends Error {}

export function partsKey(node: string): string {
  return keyOf(`parts:${node}`);
}

/** `stored` is a part known to be there; if this is the same one, nothing is written. */
export function putPart(transaction: Transaction, node: string, value: unknown, stored?: PartId): PartId {
  const json = JSON.stringify(value);
  const id = partIdOf(json);
  if (id !== stored) putPartBytes(transaction, node, id, json);
  return id;
}

export function putPartBytes(
  transaction: Transaction,
  node: string,
  id: PartId,
  bytes: string | Uint8Array,
): void {
  transaction.command("HSET", partsKey(node), id, pack(bytes));
}

export async function readPartBytes(store: Store, node: string, id: PartId): Promise<Buffer> {
  const packed = await store.redis.hgetBuffer(partsKey(node), id);
  if (packed === null) throw new MissingPartError(`Part ${id} of node '${node}' is no longer stored.`);
  return unpack(packed);
}

export async function readPart<T>(store: Store, node: string, id: PartId): Promise<T> {
  return JSON.parse((await readPartBytes(store, node, id)).toString()) as T;
}
