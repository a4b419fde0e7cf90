import { partIdOf } from "../../protocol/hash.ts";
import type { PartId } from "../../protocol/run.ts";
import { type ContentStore, partsOf } from "../content.ts";
import type { Transaction } from "../transaction.ts";

// A part is one piece of a node's content, such as its facts or a plan. Records refer to it by its hash.

export class MissingPartError extends Error {}

/** `stored` is a part known to be there; if this is the same one, nothing is written. */
export function putPart(
  content: ContentStore,
  transaction: Transaction,
  node: string,
  value: unknown,
  stored?: PartId,
): PartId {
  const json = JSON.stringify(value);
  const id = partIdOf(json);
  if (id !== stored) content.put(transaction, partsOf(node), id, json);
  return id;
}

export async function readPartBytes(content: ContentStore, node: string, id: PartId): Promise<Buffer> {
  const bytes = await content.get(partsOf(node), id);
  if (bytes === undefined) throw new MissingPartError(`Part ${id} of node '${node}' is no longer stored.`);
  return bytes;
}

export async function readPart<T>(content: ContentStore, node: string, id: PartId): Promise<T> {
  return JSON.parse((await readPartBytes(content, node, id)).toString()) as T;
}
