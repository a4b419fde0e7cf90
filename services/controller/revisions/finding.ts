import type { Commit } from "../../../shared/protocol/api/revisions.ts";
import { printableCommit } from "../../../shared/protocol/commit.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import {
  commitAt,
  NO_HISTORY,
  REVISION_HISTORIES,
  type RevisionHistory,
} from "../../../shared/store/records/revision-histories.ts";
import { readRevision, type Revision, REVISIONS } from "../../../shared/store/records/revisions.ts";
import type { Store } from "../../../shared/store/store.ts";
import { type Caller, reaches, requireReach } from "../access/caller.ts";
import { HttpError } from "../http/errors.ts";

export interface KnownRevision extends Revision {
  readonly id: Hash;
  readonly history: RevisionHistory;
}

export function isExpired({ expiresAt = Infinity }: RevisionHistory, now: number): boolean {
  return expiresAt <= now;
}

/** The revision with this whole id, if the caller may use it. */
export async function usableRevision(store: Store, caller: Caller, id: Hash): Promise<KnownRevision> {
  const [revision, history = NO_HISTORY] = await Promise.all([
    readRevision(store, id),
    store.get(REVISION_HISTORIES, id),
  ]);
  requireReach(caller, revision.environment);
  if (isExpired(history, store.now())) {
    throw new HttpError(
      404,
      `Revision ${id.slice(0, 12)} was pushed by a previewer, and has expired. Push it again.`,
    );
  }
  return { ...revision, id, history };
}

/** The one revision whose id begins so. One that is beyond the caller's reach answers only to its whole id. */
export async function findRevision(store: Store, caller: Caller, prefix: string): Promise<KnownRevision> {
  if (!/^[0-9a-f]{7,64}$/.test(prefix)) {
    throw new UserError(`'${prefix}' is no revision. Give its id, or the first 7 or more digits of that.`);
  }
  const ids = (await store.ids(REVISIONS)).filter((id) => id.startsWith(prefix));
  const revisions = await store.getMany(REVISIONS, ids);
  const [id, other] = ids.filter((each, at) => {
    const revision = revisions[at];
    return revision !== undefined && (each === prefix || reaches(caller, revision.environment));
  });
  if (id === undefined)
    throw new HttpError(
      404,
      `There is no revision ${prefix}; 'mosa revision list' shows those that are kept.`,
    );
  if (other !== undefined) throw new UserError(`Several revisions begin with ${prefix}. Give more digits.`);
  return usableRevision(store, caller, id);
}

/** The commit for a preview or a rollout: the one that it names, else that of the caller's own push, else the revision's. */
export function commitFor(
  { history }: KnownRevision,
  caller: Caller,
  named: Commit | null | undefined,
): Commit | undefined {
  if (named !== undefined) return named === null ? undefined : printableCommit(named);
  return history.pushes.find(({ by }) => by === caller.name)?.commit ?? commitAt(history);
}
