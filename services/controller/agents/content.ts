import { isBlobReference } from "../../../shared/protocol/content.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { plannedOf } from "../../../shared/protocol/run.ts";
import { readPartBytes } from "../../../shared/store/records/parts.ts";
import { readPolicyFile } from "../../../shared/store/records/revisions.ts";
import { HttpError } from "../http/errors.ts";
import { readPlan } from "../runs/reading.ts";
import type { RunStores } from "../runs/transition.ts";

/** A node gets only what the stage that it is executing refers to. */
export async function contentFor(
  { liveRuns, content }: RunStores,
  node: string,
  hash: Hash,
): Promise<Buffer> {
  const run = (await liveRuns.head(node))?.run;
  const stage = run?.state === "applying" ? (await readPlan(content, run))?.stages[run.stage] : undefined;
  if (!run || !stage?.steps.some(({ stdin }) => isBlobReference(stdin) && stdin.$blob === hash)) {
    throw new HttpError(404, "No step that this node is executing has that content.");
  }
  return plannedOf(run)?.blobs.includes(hash)
    ? readPartBytes(content, node, hash)
    : readPolicyFile(content, hash);
}
