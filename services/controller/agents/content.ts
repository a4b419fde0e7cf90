import { isBlobReference } from "../../../shared/protocol/content.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { plannedOf } from "../../../shared/protocol/run.ts";
import { readPartBytes } from "../../../shared/store/records/parts.ts";
import { readBlob } from "../../../shared/store/records/revisions.ts";
import type { Store } from "../../../shared/store/store.ts";
import { HttpError } from "../http/errors.ts";
import { readHead } from "../runs/line.ts";
import { readPlan } from "../runs/plans.ts";

/** A node gets only what the stage that it is executing refers to. */
export async function contentFor(store: Store, node: string, hash: Hash): Promise<Buffer> {
  const run = (await readHead(store, node))?.run;
  const stage = run?.state === "applying" ? (await readPlan(store, run))?.stages[run.stage] : undefined;
  if (!run || !stage?.steps.some(({ stdin }) => isBlobReference(stdin) && stdin.$blob === hash)) {
    throw new HttpError(404, "No step that this node is executing has that content.");
  }
  return plannedOf(run)?.blobs.includes(hash) ? readPartBytes(store, node, hash) : readBlob(store, hash);
}
