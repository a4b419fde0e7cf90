import { type Page, timestamp } from "../../../shared/protocol/api/common.ts";
import type {
  Commit,
  RevisionsQuery,
  RevisionSummary,
  RevisionView,
} from "../../../shared/protocol/api/revisions.ts";
import { sha256 } from "../../../shared/protocol/hash.ts";
import { canonicalJson, ownValue } from "../../../shared/protocol/json.ts";
import { ENVIRONMENTS, type EnvironmentRecord } from "../../../shared/store/records/nodes.ts";
import {
  commitAt,
  NO_HISTORY,
  REVISION_HISTORIES,
  type RevisionEvent,
  type RevisionHistory,
  trustedPushes,
} from "../../../shared/store/records/revision-histories.ts";
import { REVISIONS } from "../../../shared/store/records/revisions.ts";
import { ROLLOUTS, type Rollout } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import { type Caller, reaches } from "../access/caller.ts";
import { newestFirst, pageOf } from "../http/paging.ts";
import { currentSecretVersions } from "../secrets/editing.ts";
import { isExpired, type KnownRevision } from "./finding.ts";

export async function listRevisions(
  store: Store,
  caller: Caller,
  query: RevisionsQuery,
): Promise<Page<RevisionSummary>> {
  const [histories, environments, rollouts] = await Promise.all([
    store.all(REVISION_HISTORIES),
    store.all(ENVIRONMENTS),
    rolloutsNewestFirst(store),
  ]);
  const wanted = new Map<string, RevisionSummary>();
  await store.each(REVISIONS, (revision, id) => {
    const { environment } = revision;
    const history = withOlderRollouts(histories.get(id) ?? NO_HISTORY, id, rollouts);
    if (
      reaches(caller, environment) &&
      !isExpired(history, store.now()) &&
      matches(query, environment, history)
    )
      wanted.set(id, summarize({ ...revision, id, history }, environments.get(environment)));
  });
  return pageOf(
    [...wanted.values()],
    ({ id, pushedAt }) => newestFirst({ id, startedAt: Date.parse(pushedAt) }),
    query,
  );
}

export async function viewRevision(store: Store, revision: KnownRevision): Promise<RevisionView> {
  const { id, environment, files, library, secrets } = revision;
  const [record, versions, rollouts] = await Promise.all([
    store.get(ENVIRONMENTS, environment),
    currentSecretVersions(store, environment),
    rolloutsNewestFirst(store),
  ]);
  const history = withOlderRollouts(revision.history, id, rollouts);
  return {
    ...summarize({ ...revision, history }, record),
    files: Object.keys(files).sort(),
    library: sha256(canonicalJson(library)),
    secrets,
    outdatedSecrets: Object.keys(secrets)
      .filter((name) => secrets[name] !== ownValue(versions, name))
      .sort(),
    pushes: history.pushes.map((push) => ({ ...viewEvent(push), previewer: push.previewer ?? false })),
    rollouts: history.rollouts.map((start) => ({ id: start.id, ...viewEvent(start) })),
  };
}

export async function rolloutsNewestFirst(store: Store): Promise<Rollout[]> {
  return [...(await store.all(ROLLOUTS)).values()].sort((a, b) => b.startedAt - a.startedAt);
}

/** The first release noted its rollouts in no history. */
function withOlderRollouts(
  history: RevisionHistory,
  revision: string,
  rollouts: readonly Rollout[],
): RevisionHistory {
  if (history.rollouts.length > 0) return history;
  const own = rollouts.filter((rollout) => rollout.revision === revision);
  return { ...history, rollouts: own.map(({ id, by, startedAt }) => ({ id, by, at: startedAt })) };
}

function matches(query: RevisionsQuery, environment: string, { pushes, rollouts }: RevisionHistory): boolean {
  const { commit: prefix, rolledOut } = query;
  return (
    (query.environment ?? environment) === environment &&
    (rolledOut === undefined || rolledOut === rollouts.length > 0) &&
    (prefix === undefined || [...pushes, ...rollouts].some(({ commit }) => commit?.id.startsWith(prefix)))
  );
}

function summarize(
  { id, environment, pushedAt, history }: KnownRevision,
  record: EnvironmentRecord | undefined,
): RevisionSummary {
  const [push] = trustedPushes(history);
  const [rollout] = history.rollouts;
  return {
    id,
    environment,
    commit: commitAt(history) ?? null,
    by: push?.by ?? null,
    pushedAt: timestamp(push?.at ?? pushedAt),
    rolledOutAt: rollout ? timestamp(rollout.at) : null,
    current: record?.revision === id,
    expiresAt: history.expiresAt === undefined ? null : timestamp(history.expiresAt),
  };
}

function viewEvent({ by, at, commit }: RevisionEvent): { by: string; at: string; commit: Commit | null } {
  return { by, at: timestamp(at), commit: commit ?? null };
}
