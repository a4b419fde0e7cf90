import type { PlannedEvaluation, Run } from "../../../shared/protocol/run.ts";
import { counted, grouped } from "../../../shared/protocol/wording.ts";

// An edit of a node, a new fact or a restored backup changes what a run takes back, and no preview shows it.

/** Why the run must not execute its plan, if it must not. */
export function refusalOfRemovals(
  { node, task, holdsRemovals }: Run,
  { removals = 0, massRemoval }: PlannedEvaluation,
): string | undefined {
  const advice = `If that is meant, use 'mosa run ${node} --allow-mass-removal'.`;
  if (holdsRemovals && removals > 0) {
    const what = `${counted(removals, "thing")} that a later rollout may have added`;
    return `The fleet was restored from a backup, and the run would take back ${what}, so nothing was applied. ${advice} Otherwise start a new rollout.`;
  }
  if (massRemoval === undefined || task.allowMassRemoval) return undefined;
  const what = `${grouped(massRemoval.removed)} of the ${counted(massRemoval.total, "thing")}`;
  return `The run would take back ${what} that the node has, so nothing was applied. ${advice}`;
}
