import { UserError } from "../../protocol/errors.ts";
import { type Hash, sha256 } from "../../protocol/hash.ts";
import { canonicalJson } from "../../protocol/json.ts";
import type { Files, Policy } from "../../protocol/policy/policy.ts";
import { type ContentStore, POLICY_FILES } from "../content.ts";
import type { Store } from "../store.ts";
import { table } from "../table.ts";
import type { Transaction } from "../transaction.ts";

type FileHashes = Readonly<Record<string, Hash>>;

/** A policy and the secrets that go with it. Its id is the hash of all this. */
export type RevisionContent = {
  readonly environment: string;
  readonly files: FileHashes;
  readonly library: FileHashes;
  /** Each secret's version. */
  readonly secrets: Readonly<Record<string, number>>;
  /** The environments that `nodes()` sees, when the token that pushed it was limited to some. */
  readonly reach?: readonly string[];
};

export type Revision = RevisionContent & { readonly pushedAt: number };

export const REVISIONS = table<Revision>("revisions");

/** Its `count` lets retention notice a push that began to use a file which it is about to delete. */
export const PUSHES = table<number>("pushes");

export function putRevision(
  content: ContentStore,
  transaction: Transaction,
  policy: Policy,
  pins: Pick<RevisionContent, "environment" | "secrets" | "reach">,
  now: number,
): Hash {
  const revision = {
    ...pins,
    files: putFiles(content, transaction, policy.files),
    library: putFiles(content, transaction, policy.library),
  };
  const id = sha256(canonicalJson(revision));
  transaction.put(REVISIONS, id, { ...revision, pushedAt: now }).command("HINCRBY", PUSHES.key, "count", 1);
  return id;
}

function putFiles(content: ContentStore, transaction: Transaction, files: Files): FileHashes {
  const hashes = new Map<string, Hash>();
  for (const [path, bytes] of files) {
    const hash = sha256(bytes);
    hashes.set(path, hash);
    content.put(transaction, POLICY_FILES, hash, bytes);
  }
  return Object.fromEntries(hashes);
}

export async function readRevision(store: Store, id: Hash): Promise<Revision> {
  const revision = await store.get(REVISIONS, id);
  if (revision === undefined) throw new UserError(`Revision ${id} is not stored.`);
  return revision;
}

export async function readPolicy(content: ContentStore, { files, library }: Revision): Promise<Policy> {
  return { files: await readFiles(content, files), library: await readFiles(content, library) };
}

async function readFiles(content: ContentStore, hashes: FileHashes): Promise<Files> {
  const paths = Object.entries(hashes).sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map(
    await Promise.all(
      paths.map(async ([path, hash]) => [path, await readPolicyFile(content, hash)] as const),
    ),
  );
}

export async function readPolicyFile(content: ContentStore, hash: Hash): Promise<Buffer> {
  const bytes = await content.get(POLICY_FILES, hash);
  if (bytes === undefined) throw new UserError(`The policy file with hash ${hash} is not stored.`);
  return bytes;
}
