import type { NodeDiffs } from "../../../shared/protocol/node-diffs.ts";
import type { Plan } from "../../../shared/protocol/plan.ts";
import { plannedOf, type Run } from "../../../shared/protocol/run.ts";
import { fixedPlanOf } from "../../../shared/protocol/run-kinds.ts";
import type { ContentStore } from "../../../shared/store/content.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import { type Caller, requireReach } from "../access/caller.ts";
import { HttpError } from "../http/errors.ts";

/** A run that exists, and that the caller may see. */
export async function findRun(runHistory: RunHistory, caller: Caller, id: string): Promise<Run> {
  const run = await runHistory.get(id);
  if (run === undefined) throw new HttpError(404, `There is no run '${id}'.`);
  requireReach(caller, run.environment);
  return run;
}

export async function readPlan(content: ContentStore, run: Run): Promise<Plan | undefined> {
  const planned = plannedOf(run);
  return planned ? readPart<Plan>(content, run.node, planned.plan) : fixedPlanOf(run)?.build(run.node);
}

/** Those of a dry run. A run that executes its steps has them in their results. */
export async function readDiffs(content: ContentStore, { node, snapshot }: Run): Promise<NodeDiffs> {
  return snapshot?.diffs === undefined ? {} : readPart<NodeDiffs>(content, node, snapshot.diffs);
}
