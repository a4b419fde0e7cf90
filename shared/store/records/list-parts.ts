import { LRUCache } from "lru-cache";
import type { PartId } from "../../protocol/run.ts";
import type { ContentStore } from "../content.ts";
import type { Transaction } from "../transaction.ts";
import { putPart, readPart } from "./parts.ts";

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

  constructor(private readonly content: ContentStore) {}

  async read(node: string, id: PartId): Promise<readonly string[]> {
    const list = this.#lists.get(id) ?? (await readPart<string[]>(this.content, node, id));
    this.#lists.set(id, list);
    return list;
  }

  /** Like `putPart`. */
  put(transaction: Transaction, node: string, list: readonly string[], stored: PartId | undefined): PartId {
    if (stored !== undefined && isSameList(list, this.#lists.get(stored))) return stored;
    const id = putPart(this.content, transaction, node, list, stored);
    this.#lists.set(id, list);
    return id;
  }
}

export function isSameList(list: readonly string[], other: readonly string[] | undefined): boolean {
  return list.length === other?.length && list.every((item, index) => item === other[index]);
}
