import { partIdOf } from "./hash.ts";
import type { Step } from "./plan.ts";

/** The diffs that an agent made for a dry run, by `diffKeyOf` their steps. */
export type NodeDiffs = Readonly<Record<string, { readonly path: string; readonly text: string }>>;

/** Equal for steps that would write the same, in whichever plan. */
export function diffKeyOf({ command, stdin }: Pick<Step, "command" | "stdin">): string {
  return partIdOf(JSON.stringify([command, stdin]));
}
