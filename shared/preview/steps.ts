import type { PreviewStep } from "../protocol/api/preview-sections.ts";
import type { Step } from "../protocol/plan.ts";

type StepFlags = Pick<Step, "name" | "when" | "unobserved" | "refreshOnly" | "reboot" | "refreshes">;

/**
 * The names of the steps that are as declared now and only follow one that may undo that, and of the refreshes that only
 * those could cause. A reboot is never among them. The steps must be in the plan's order.
 */
export function orderOnlySteps(steps: readonly StepFlags[]): Set<string> {
  const [orderOnly, refreshed] = [new Set<string>(), new Set<string>()];
  for (const { name, when, unobserved, refreshOnly, reboot, refreshes = [] } of steps) {
    const isExpected =
      when === "refresh" ? refreshed.has(name) : when === "always" || unobserved || refreshOnly;
    if (isExpected) for (const receiver of refreshes) refreshed.add(receiver);
    else if (!reboot) orderOnly.add(name);
  }
  return orderOnly;
}

/** The policy wrote its command, and no standard type. */
export function isOwnCommand({ declaration }: Pick<PreviewStep, "declaration">): boolean {
  return declaration.startsWith("exec[");
}

/** Lower for what is more certain to run. */
export function certaintyOf({ when, orderOnly }: PreviewStep): number {
  return orderOnly ? 3 : { always: 0, refresh: 1, recheck: 2 }[when];
}
