import { isBlobReference, isSecretText } from "./content.ts";
import { partIdOf } from "./hash.ts";
import { ownValue } from "./json.ts";
import { kindNameOf } from "./ledger.ts";
import { LIMITS } from "./limits.ts";
import { isRestore, type Plan, type Step } from "./plan.ts";
import { editedPath } from "./step-files.ts";

/** The diffs that an agent made for a dry run, by `diffKeyOf` their steps. */
export type NodeDiffs = Readonly<Record<string, string>>;

/** Begins the sentence that an agent gives in place of a diff. */
export const NO_DIFF = "No diff:";

/** The kinds of things whose removal changes a file. */
const RESTORED_CONTENT: ReadonlySet<string> = new Set(["path", "line"]);

/** Equal for steps that would write the same, in whichever plan. */
export function diffKeyOf({ command, stdin }: Pick<Step, "command" | "stdin">): string {
  return partIdOf(JSON.stringify([command, stdin]));
}

export function reportedDiff(diffs: NodeDiffs, step: Step): string | undefined {
  return mayHaveDiff(step) ? ownValue(diffs, diffKeyOf(step)) : undefined;
}

/** The steps whose diffs a dry run asks for. */
export function stepsToDiff({ stages }: Plan): Step[] {
  return stages.flatMap(({ steps }) => steps.filter(mayHaveDiff)).slice(0, LIMITS.dryRunDiffs);
}

function mayHaveDiff(step: Step): boolean {
  const { when, unobserved, sensitive, stdin } = step;
  if ((when === "recheck" && !unobserved) || sensitive || isSecretText(stdin)) return false;
  if (isRestore(step)) return RESTORED_CONTENT.has(kindNameOf(step.removal.thing));
  return editedPath(step) !== undefined && !(isBlobReference(stdin) && stdin.size > LIMITS.diffedBytes);
}
