import { readdirSync, readFileSync } from "node:fs";
import { isMissing } from "../../../host/files/errors.ts";
import { codeOf } from "../../../protocol/errors.ts";

/** Whether any process has this uid as its real, effective or saved one. */
export function hasProcesses(uid: number): boolean {
  return readdirSync("/proc").some((entry) => /^\d+$/.test(entry) && uidsOf(entry).includes(uid));
}

function uidsOf(pid: string): number[] {
  try {
    const [, ...uids] = /^Uid:\t(\d+)\t(\d+)\t(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8")) ?? [];
    return uids.map(Number);
  } catch (error) {
    // The process has ended meanwhile.
    if (isMissing(error) || codeOf(error) === "ESRCH") return [];
    throw error;
  }
}
