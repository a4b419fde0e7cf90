import type { Commit, Pushed } from "../../../shared/protocol/api/revisions.ts";
import { printableCommit } from "../../../shared/protocol/commit.ts";
import { DAY } from "../../../shared/protocol/duration.ts";
import { type Hash, sha256 } from "../../../shared/protocol/hash.ts";
import type { Files, Policy } from "../../../shared/protocol/policy/policy.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import {
  NO_HISTORY,
  PUSH_USAGE,
  REVISION_HISTORIES,
  withPush,
} from "../../../shared/store/records/revision-histories.ts";
import { putRevision, REVISIONS } from "../../../shared/store/records/revisions.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { type Caller, grants, requireReach } from "../access/caller.ts";
import { currentSecretVersions } from "../secrets/editing.ts";
import { charge } from "./quota.ts";

export interface RevisionStores {
  readonly store: Store;
  readonly content: ContentStore;
}

export interface PushRequest {
  readonly policy: Policy;
  readonly environment: string;
  readonly commit?: Commit;
}

const PREVIEWER_PUSH_LIFE_MS = DAY;

/** Adds a policy to the transaction, with the environment's present secrets and the caller's reach. */
export async function pushRevision(
  { store, content }: RevisionStores,
  transaction: Transaction,
  caller: Caller,
  { policy, environment, commit: given }: PushRequest,
): Promise<Pushed> {
  requireReach(caller, environment);
  const pins = {
    environment,
    secrets: await currentSecretVersions(store, environment),
    ...(caller.environments && { reach: caller.environments.toSorted() }),
  };
  const at = store.now();
  const id = putRevision(content, transaction, policy, pins, at);
  const [row, stored] = await Promise.all([store.read(REVISION_HISTORIES, id), store.read(REVISIONS, id)]);
  const history = row.value ?? NO_HISTORY;
  const push = { by: caller.name, at, commit: given && printableCommit(given) };
  if (grants(caller, "operator")) {
    transaction.replace(row, { ...withPush(history, push), expiresAt: undefined });
  } else {
    const expiresAt = at + PREVIEWER_PUSH_LIFE_MS;
    const usage = await store.read(PUSH_USAGE, caller.name);
    transaction.replace(usage, charge(usage.value ?? {}, sizesOf(id, policy.files), at, expiresAt));
    // Pushing the content of an operator's revision must not make that one expire.
    const isLasting = stored.value !== undefined && history.expiresAt === undefined;
    transaction.expect(stored).replace(row, {
      ...withPush(history, { ...push, previewer: true }),
      expiresAt: isLasting ? undefined : expiresAt,
    });
  }
  return { revision: id, commit: push.commit ?? null };
}

/** Of each file, and of the revision's own record, which holds a path and a hash for each. */
function sizesOf(id: Hash, files: Files): Map<Hash, number> {
  const sizes = new Map([...files.values()].map((bytes) => [sha256(bytes), bytes.length]));
  const record = JSON.stringify([...files.keys()].map((path) => [path, id]));
  return sizes.set(id, Buffer.byteLength(record));
}
