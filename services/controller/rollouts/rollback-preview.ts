import type { RollbackPreview } from "../../../shared/protocol/api/rollouts.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import {
  commitAt,
  NO_HISTORY,
  REVISION_HISTORIES,
} from "../../../shared/store/records/revision-histories.ts";
import type { Member, Rollout, TakingBack } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Preview } from "../../../shared/store/records/previews.ts";
import type { Previews } from "../previews/previews.ts";
import { rollbackRevisionOf, takeBackTo } from "./machine/state.ts";
import { prepareTakingBack } from "./taking-back.ts";

export interface RollbackPart {
  readonly preview: Preview;
  readonly nodes: string[];
}

export interface RollbackPreviewer {
  readonly store: Store;
  readonly content: ContentStore;
  readonly previews: Previews;
}

/** Starts a preview for each revision that a rollback would take some of these members to. */
export async function startRollbackPreviews(
  previewer: RollbackPreviewer,
  rollout: Rollout,
  members: readonly Member[],
  by: string,
): Promise<{ parts: RollbackPart[]; view: RollbackPreview; takingBack: TakingBack | undefined }> {
  const { store, previews } = previewer;
  const { environment, startedAt } = rollout;
  const takingBack = await prepareTakingBack(previewer, rollout, members);
  const emptyRevision = takingBack?.emptyRevision;
  const byRevision = new Map<Hash, string[]>();
  const unassigned: string[] = [];
  for (const member of members) {
    const revision = rollbackRevisionOf(member) ?? emptyRevision;
    if (revision === undefined) unassigned.push(member.name);
    else if (byRevision.has(revision)) byRevision.get(revision)?.push(member.name);
    else byRevision.set(revision, [member.name]);
  }
  const parts = await mapConcurrently([...byRevision], 16, async ([revision, nodes]) => {
    const commit = commitAt((await store.get(REVISION_HISTORIES, revision)) ?? NO_HISTORY, startedAt);
    const takesBack = takeBackTo(revision, { ...rollout, takingBack });
    return {
      nodes,
      preview: await previews.start({ revision, commit, environment, by, nodes, diff: true, takesBack }),
    };
  });
  const view = { previews: parts.map(({ preview }) => preview.id), unassigned, emptyRevision };
  return { parts, view, takingBack };
}
