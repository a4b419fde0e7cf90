import type { PreviewStep } from "../protocol/api/preview-sections.ts";

type StepFlags = Pick<PreviewStep, "when" | "unobserved" | "refreshOnly" | "reboot">;

/** It is as declared now, and is a step only because it follows one that may undo that. A reboot never counts as such. */
export function isOrderOnly({ when, unobserved, refreshOnly, reboot }: StepFlags): boolean {
  return when === "recheck" && !unobserved && !refreshOnly && !reboot;
}

/** The policy wrote its command, and no standard type. */
export function isOwnCommand({ declaration }: Pick<PreviewStep, "declaration">): boolean {
  return declaration.startsWith("exec[");
}

/** Lower for what is more certain to run. */
export function certaintyOf(step: StepFlags): number {
  if (step.when === "always") return 0;
  if (step.when === "refresh") return 1;
  return isOrderOnly(step) ? 3 : 2;
}
