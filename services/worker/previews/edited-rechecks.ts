import { type ContentSource, shownBytes } from "../../../shared/preview/content.ts";
import { isCommandProbe } from "../../../shared/preview/guards.ts";
import { isOwnCommand } from "../../../shared/preview/steps.ts";
import type { CatalogExec } from "../../../shared/protocol/catalog-exec.ts";
import type { Step } from "../../../shared/protocol/plan.ts";
import type { NodeHistory } from "./history.ts";

/**
 * The rechecks whose command the node has not had. Nothing tells what a guard's command will say once the steps before
 * it have run, so these must be shown like any new command.
 */
export async function editedRechecks(
  steps: readonly Step[],
  history: NodeHistory,
  source: ContentSource,
): Promise<Step[]> {
  const rechecks = steps.filter(
    ({ when, unobserved, origin, guards = [] }) =>
      when === "recheck" &&
      !unobserved &&
      isOwnCommand(origin) &&
      guards.some(({ probe }) => isCommandProbe(probe)),
  );
  if (rechecks.length === 0) return [];
  const declarations = new Set(rechecks.map(({ origin }) => origin.declaration));
  for await (const { execs } of history.excerpts({ declarations }))
    return rechecks.filter((step) => !isSameCommand(step, execs.get(step.name), source));
  return rechecks;
}

/** The user, the directory and the environment are part of the guard's probe. */
function isSameCommand(step: Step, earlier: CatalogExec | undefined, source: ContentSource): boolean {
  if (JSON.stringify(step.command) !== JSON.stringify(earlier?.command)) return false;
  // Comparing it would let whoever may preview test guesses at it.
  if (earlier?.sensitive) return step.sensitive === true;
  return shownBytes(step.stdin ?? "", source).equals(shownBytes(earlier?.stdin ?? "", source));
}
