import { existsSync } from "node:fs";
import { formatDuration, MINUTE } from "../../protocol/duration.ts";
import { DEFAULT_STEP_TIMEOUT_MS, type Step } from "../../protocol/plan.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import { Deadline } from "../process/deadline.ts";
import type { StartEntry } from "../state/journal.ts";
import { type AttemptResult, bareResult, type StageContext } from "./context.ts";

/** A shutdown may end the very command that asked for it, with SIGHUP, SIGKILL or SIGTERM. */
const KILLED_BY_SHUTDOWN: ReadonlySet<number | null> = new Set([129, 137, 143]);

const BOOT_WAIT_MS = 2 * MINUTE;

/** Whether a reboot command may have started a shutdown. */
export function mayGoDown({ state, exit }: AttemptResult): boolean {
  return state === "changed" || KILLED_BY_SHUTDOWN.has(exit);
}

/** Waits for the shutdown to end this process, so it returns only if the reboot failed or Mosa was stopped. */
export async function awaitShutdown(
  step: Step,
  startedAt: number,
  signal: AbortSignal,
): Promise<AttemptResult> {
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

/** The node is verified next, and services that are still starting would count as drift. */
async function awaitBoot(): Promise<AttemptResult> {
  if (existsSync("/run/systemd/system")) {
    const { capture } = await import("../process/capture.ts");
    // A boot that never finishes is for the verification to tell of.
    await capture(["systemctl", "is-system-running", "--wait"], { timeoutMs: BOOT_WAIT_MS }).catch(() => {});
  }
  return { state: "changed", exit: null, touched: true };
}

/** The result of a reboot step that began and has no end in the journal. A new boot id means that it succeeded. */
export async function resumeReboot(
  step: Step,
  start: StartEntry,
  context: StageContext,
): Promise<StepResult> {
  const { journal, bootId, channel, refreshes } = context;
  const { state, reason } =
    start.boot === bootId ? await awaitShutdown(step, start.at, channel.signal) : await awaitBoot();
  const result = { ...bareResult(step.name, state, reason), durationMs: Math.max(0, Date.now() - start.at) };
  if (state === "failed" && step.refreshOnly) await refreshes.add([step.name]);
  if (state !== "interrupted") journal.end([result]);
  return result;
}
