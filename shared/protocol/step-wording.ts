import type { Step } from "./plan.ts";

/** When a planned step runs, unless it simply does, and whether it reboots. */
export function stepNote(
  step: Pick<Step, "when" | "unobserved" | "refreshOnly" | "reboot">,
): string | undefined {
  return [conditionOf(step), step.reboot && "reboots"].filter(Boolean).join("; ") || undefined;
}

function conditionOf({
  when,
  unobserved,
  refreshOnly,
}: Pick<Step, "when" | "unobserved" | "refreshOnly">): string | undefined {
  if (when === "refresh") return "refresh: runs if an earlier step makes its change";
  if (when === "always") return refreshOnly && "refresh: pending from an earlier run";
  return unobserved
    ? "may change: its guard has no answer yet"
    : "recheck: its guard decides when it is reached";
}

/** As it would be typed at a prompt. */
export function commandText(command: Step["command"], batch: readonly string[] = []): string {
  const words = [
    ...(typeof command === "string" ? [command.trim()] : command.map(shownWord)),
    ...batch.map(shownWord),
  ];
  return `$ ${words.join(" ").replaceAll("\n", "\n> ")}`;
}

function shownWord(word: string): string {
  return /^[\w%+,./:=@-]+$/.test(word) ? word : JSON.stringify(word);
}
