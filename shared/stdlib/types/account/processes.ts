import { readdirSync, readFileSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isMissing } from "../../../host/files/errors.ts";
import { SECOND } from "../../../protocol/duration.ts";
import { codeOf } from "../../../protocol/errors.ts";

const GRACE_MS = 5 * SECOND;
const POLL_MS = 50;

/** Whether any process has this uid as its real, effective or saved one. */
export function hasProcesses(uid: number): boolean {
  return allProcesses().some((pid) => uidsOf(pid).includes(uid));
}

/** Ends a user's processes, and says how many there were. Those of containers stay, and so do those that run Mosa. */
export async function endProcesses(uid: number, signal: AbortSignal): Promise<number> {
  const spared = lineageOf(process.pid);
  const running = (): number[] =>
    allProcesses().filter((pid) => uidsOf(pid).includes(uid) && !spared.includes(pid) && sharesOurRoot(pid));
  const count = running().length;
  // An interactive shell ignores SIGTERM.
  for (const signals of [["SIGTERM", "SIGHUP"], ["SIGKILL"]]) {
    for (const pid of running()) for (const each of signals) whileRunning(() => process.kill(pid, each));
    for (let waitedMs = 0; waitedMs < GRACE_MS && running().length > 0; waitedMs += POLL_MS)
      await sleep(POLL_MS, undefined, { signal });
  }
  return count;
}

function allProcesses(): number[] {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
}

function uidsOf(pid: number): number[] {
  const [, ...uids] = /^Uid:\t(\d+)\t(\d+)\t(\d+)/m.exec(statusOf(pid)) ?? [];
  return uids.map(Number);
}

/** A process and its ancestors. */
function lineageOf(pid: number): number[] {
  return pid > 0 ? [pid, ...lineageOf(Number(/^PPid:\t(\d+)/m.exec(statusOf(pid))?.[1]))] : [];
}

/** In a container, the same uid is another user. */
function sharesOurRoot(pid: number): boolean {
  try {
    const [ours, its] = [statSync("/"), statSync(`/proc/${pid}/root`)];
    return its.dev === ours.dev && its.ino === ours.ino;
  } catch {
    // It has ended, or Mosa is itself confined and may not look.
    return false;
  }
}

function statusOf(pid: number): string {
  return whileRunning(() => readFileSync(`/proc/${pid}/status`, "utf8")) ?? "";
}

/** Undefined if the process has ended meanwhile. */
function whileRunning<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch (error) {
    if (isMissing(error) || codeOf(error) === "ESRCH") return undefined;
    throw error;
  }
}
