import type { PreviewStep } from "../protocol/api/preview-sections.ts";
import type { Step } from "../protocol/plan.ts";

/**
 * The names of the steps that are as declared now and only follow one that may undo that, of the refreshes that only
 * those could cause, and of the refusals that no snapshot calls for. No reboot or removal is among them, nor are the `edited`.
 * The steps must be in the plan's order.
 */
export function orderOnlySteps(steps: readonly Step[], edited: readonly Step[] = []): Set<string> {
  const [orderOnly, refreshed] = [new Set<string>(), new Set<string>()];
  for (const step of steps) {
    const { name, when, unobserved, refreshOnly, reboot, refreshes = [] } = step;
    const isExpected =
      when === "refresh"
        ? refreshed.has(name)
        : when === "always" ||
          (unobserved && !isRefusal(step)) ||
          refreshOnly ||
          step.removal ||
          edited.includes(step);
    if (isExpected) for (const receiver of refreshes) refreshed.add(receiver);
    else if (!reboot) orderOnly.add(name);
  }
  return orderOnly;
}

/** A standard type's step that changes nothing, and is there to show in a plan why the declaration will fail. */
export function isRefusal({ name, origin }: Pick<Step, "name" | "origin">): boolean {
  return name.startsWith("fail while ") && !isOwnCommand(origin);
}

/** The policy wrote its command, and no standard type. */
export function isOwnCommand({ declaration }: Pick<PreviewStep, "declaration">): boolean {
  return declaration.startsWith("exec[");
}

/** Lower for what is more certain to run. */
export function certaintyOf({ when, orderOnly }: PreviewStep): number {
  return orderOnly ? 3 : { always: 0, refresh: 1, recheck: 2 }[when];
}
