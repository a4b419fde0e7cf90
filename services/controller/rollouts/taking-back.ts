import { DiagnosticList } from "../../../shared/pipeline/diagnostics/list.ts";
import { sourceName } from "../../../shared/pipeline/pruning/scope.ts";
import { SETTINGS_FILE, settingsOf } from "../../../shared/pipeline/settings/settings.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import { putRevision, readPolicy, REVISIONS } from "../../../shared/store/records/revisions.ts";
import type { Member, Rollout, TakingBack } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import { rollbackRevisionOf } from "./machine/state.ts";

const EMPTY_MANIFEST = "# A rollback gives this to the nodes that had no revision.\nnode default {}\n";

/** Undefined for a rollback that only converges to the earlier revisions. It stores the empty one, if that is needed. */
export async function prepareTakingBack(
  { store, content }: { readonly store: Store; readonly content: ContentStore },
  { revision: id, environment, prune, takingBack }: Rollout,
  members: readonly Member[],
): Promise<TakingBack | undefined> {
  const revision = await store.get(REVISIONS, id);
  if (revision === undefined) return undefined;
  const files = Object.fromEntries(Object.entries(revision.files).filter(([path]) => path === SETTINGS_FILE));
  const policy = await readPolicy(content, { ...revision, files });
  const settings = await settingsOf(policy, new DiagnosticList());
  if (!settings.prune && !prune) return undefined;
  const name = settings.name ?? sourceName(undefined);
  // A rollback that was aborted has already given the empty revision to its members.
  if (members.every(rollbackRevisionOf)) return { name, emptyRevision: takingBack?.emptyRevision };

  const empty = { files: new Map([["site.ms", Buffer.from(EMPTY_MANIFEST)]]), library: policy.library };
  const emptyRevision = await store.update(async (transaction) =>
    putRevision(content, transaction, empty, { environment, secrets: {} }, store.now()),
  );
  return { name, emptyRevision };
}
