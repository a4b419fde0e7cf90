import { formatDuration } from "../../protocol/duration.ts";
import { DEFAULT_STEP_TIMEOUT_MS, type Step } from "../../protocol/plan.ts";
import { Deadline } from "../process/deadline.ts";
import type { Ending } from "./context.ts";

/** A shutdown may end the very command that asked for it, with SIGHUP, SIGKILL or SIGTERM. */
const KILLED_BY_SHUTDOWN: ReadonlySet<number | null> = new Set([129, 137, 143]);

export function mayGoDown({ state, exit }: Ending): boolean {
  return state === "changed" || KILLED_BY_SHUTDOWN.has(exit);
}

/** Returns only if the machine does not go down: a reboot succeeds when it is asked for again under a new boot id. */
export async function awaitShutdown(step: Step, startedAt: number, signal: AbortSignal): Promise<Ending> {
  const timeoutMs = step.timeoutMs ?? DEFAULT_STEP_TIMEOUT_MS;
  const deadline = new Deadline(Math.min(timeoutMs, startedAt + timeoutMs - Date.now()), signal);
  await deadline.passed();
  if (signal.aborted) {
    return {
      state: "interrupted",
      exit: null,
      reason: "Mosa was stopped while it waited for the reboot",
      touched: true,
    };
  }
  return {
    state: "failed",
    exit: null,
    reason: `the machine did not reboot within ${formatDuration(timeoutMs)}`,
    touched: true,
  };
}
