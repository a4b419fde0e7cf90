import { UserError } from "../../protocol/errors.ts";
import { type Hash, sha256 } from "../../protocol/hash.ts";
import { canonicalJson } from "../../protocol/json.ts";
import type { Files, Policy } from "../../protocol/policy/policy.ts";
import { pack, unpack } from "../packing.ts";
import type { Store } from "../store.ts";
import { keyOf, table } from "../table.ts";
import type { Transaction } from "../transaction.ts";

type Listing = Readonly<Record<string, Hash>>;

/** A policy and the secrets that go with it. Its id is the hash of all this. */
export type RevisionContent = {
  readonly environment: string;
  readonly files: Listing;
  readonly library: Listing;
  /** Each secret's version. */
  readonly secrets: Readonly<Record<string, number>>;
  /** The environments that `nodes()` sees, when the token that pushed it was limited to some. */
  readonly reach?: readonly string[];
};

export type Revision = RevisionContent & { readonly pushedAt: number };

export const REVISIONS = table<Revision>("revisions");

/** Its `count` lets the collector of files notice a push that began to use one of them. */
export const PUSHES = table<number>("pushes");

/** The content of every revision's files, by hash. */
export const BLOBS_KEY = keyOf("blobs");

export function putRevision(
  transaction: Transaction,
  policy: Policy,
  pins: Pick<RevisionContent, "environment" | "secrets" | "reach">,
  now: number,
): Hash {
  const content = {
    ...pins,
    files: putFiles(transaction, policy.files),
    library: putFiles(transaction, policy.library),
  };
  const id = sha256(canonicalJson(content));
  transaction.put(REVISIONS, id, { ...content, pushedAt: now }).command("HINCRBY", PUSHES.key, "count", 1);
  return id;
}

function putFiles(transaction: Transaction, files: Files): Listing {
  const listing = new Map<string, Hash>();
  for (const [path, content] of files) {
    const hash = sha256(content);
    listing.set(path, hash);
    transaction.command("HSETNX", BLOBS_KEY, hash, pack(content));
  }
  return Object.fromEntries(listing);
}

export async function readRevision(store: Store, id: Hash): Promise<Revision> {
  const revision = await store.get(REVISIONS, id);
  if (revision === undefined) throw new UserError(`Revision ${id} is not stored.`);
  return revision;
}

export async function readPolicy(store: Store, revision: Revision): Promise<Policy> {
  return { files: await readFiles(store, revision.files), library: await readFiles(store, revision.library) };
}

async function readFiles(store: Store, listing: Listing): Promise<Files> {
  const paths = Object.entries(listing).sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map(
    await Promise.all(paths.map(async ([path, hash]) => [path, await readBlob(store, hash)] as const)),
  );
}

export async function readBlob(store: Store, hash: Hash): Promise<Buffer> {
  const packed = await store.redis.hgetBuffer(BLOBS_KEY, hash);
  if (packed === null) throw new UserError(`The policy file with hash ${hash} is not stored.`);
  return unpack(packed);
}
