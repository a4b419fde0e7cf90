import { isBlobReference } from "../../../shared/protocol/content.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import type { Step } from "../../../shared/protocol/plan.ts";
import { plannedOf, type Run } from "../../../shared/protocol/run.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import { readPartBytes } from "../../../shared/store/records/parts.ts";
import { readPolicyFile } from "../../../shared/store/records/revisions.ts";
import { HttpError } from "../http/errors.ts";
import { awaitedBy } from "../runs/machine.ts";
import { readPlan } from "../runs/reading.ts";
import type { RunStores } from "../runs/transition.ts";
import { diffedSteps } from "./requests.ts";

/** A node gets only what the steps that it was last sent refer to. */
export async function contentFor(
  { liveRuns, content }: RunStores,
  node: string,
  hash: Hash,
): Promise<Buffer> {
  const run = (await liveRuns.head(node))?.run;
  if (
    !run ||
    !(await stepsSent(content, run)).some(({ stdin }) => isBlobReference(stdin) && stdin.$blob === hash)
  ) {
    throw new HttpError(404, "No step that this node is executing has that content.");
  }
  return plannedOf(run)?.blobs.includes(hash)
    ? readPartBytes(content, node, hash)
    : readPolicyFile(content, hash);
}

async function stepsSent(content: ContentStore, run: Run): Promise<readonly Step[]> {
  if (awaitedBy(run) === "diffs") return diffedSteps(content, run);
  return run.state === "applying" ? ((await readPlan(content, run))?.stages[run.stage]?.steps ?? []) : [];
}
