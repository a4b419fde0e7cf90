import { LRUCache } from "lru-cache";
import type { PartId } from "../../protocol/run.ts";
import { putPart, readPart } from "./parts.ts";
import type { Store } from "../store.ts";
import type { Transaction } from "../transaction.ts";

const CACHED_ITEMS = 200_000;

/**
 * The lists of probes and declarations that workers write. Nodes of one role have equal lists, so few need
 * parsing or hashing. A part's id is the hash of its content, so this cache can change no result.
 */
export class ListParts {
  readonly #lists = new LRUCache<PartId, readonly string[]>({
    maxSize: CACHED_ITEMS,
    sizeCalculation: (list) => list.length + 1,
  });

  constructor(private readonly store: Store) {}

  async read(node: string, id: PartId): Promise<readonly string[]> {
    const list = this.#lists.get(id) ?? (await readPart<string[]>(this.store, node, id));
    this.#lists.set(id, list);
    return list;
  }

  /** Like `putPart`. */
  put(transaction: Transaction, node: string, list: readonly string[], stored: PartId | undefined): PartId {
    if (stored !== undefined && isSameList(list, this.#lists.get(stored))) return stored;
    const id = putPart(transaction, node, list, stored);
    this.#lists.set(id, list);
    return id;
  }
}

export function isSameList(list: readonly string[], other: readonly string[] | undefined): boolean {
  return list.length === other?.length && list.every((item, index) => item === other[index]);
}
