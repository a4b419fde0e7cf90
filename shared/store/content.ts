import type { Transaction } from "./transaction.ts";

/** A namespace of content, which retention collects as one. */
export type ContentScope = "blobs" | `parts:${string}`;

/** The files of every revision. */
export const POLICY_FILES: ContentScope = "blobs";

/** A node's snapshots, plans and pinned configurations. Nothing that one node sends can reach another's scope. */
export function partsOf(node: string): ContentScope {
  return `parts:${node}`;
}

/** Immutable content, named by its hash. It is written by the same transaction as the record that refers to it. */
export interface ContentStore {
  get(scope: ContentScope, id: string): Promise<Buffer | undefined>;
  ids(scope: ContentScope): Promise<string[]>;
  put(transaction: Transaction, scope: ContentScope, id: string, bytes: string | Uint8Array): void;
  delete(transaction: Transaction, scope: ContentScope, id: string): void;
}
