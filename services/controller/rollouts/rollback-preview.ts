import type { RollbackPreview } from "../../../shared/protocol/api/rollouts.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import {
  commitAt,
  NO_HISTORY,
  REVISION_HISTORIES,
} from "../../../shared/store/records/revision-histories.ts";
import type { Member, Rollout } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Preview } from "../../../shared/store/records/previews.ts";
import type { Previews } from "../previews/previews.ts";
import { rollbackRevisionOf } from "./machine/state.ts";

export interface RollbackPart {
  readonly preview: Preview;
  readonly nodes: string[];
}

/** Starts a preview for each revision that a rollback would take some of these members to. */
export async function startRollbackPreviews(
  store: Store,
  previews: Previews,
  { environment, startedAt }: Rollout,
  members: readonly Member[],
  by: string,
): Promise<{ parts: RollbackPart[] } & Pick<RollbackPreview, "unassigned">> {
  const byRevision = new Map<Hash, string[]>();
  const unassigned: string[] = [];
  for (const member of members) {
    const revision = rollbackRevisionOf(member);
    if (revision === undefined) unassigned.push(member.name);
    else if (byRevision.has(revision)) byRevision.get(revision)?.push(member.name);
    else byRevision.set(revision, [member.name]);
  }
  const parts = await mapConcurrently([...byRevision], 16, async ([revision, nodes]) => {
    const commit = commitAt((await store.get(REVISION_HISTORIES, revision)) ?? NO_HISTORY, startedAt);
    return { nodes, preview: await previews.start({ revision, commit, environment, by, nodes, diff: true }) };
  });
  return { parts, unassigned };
}
