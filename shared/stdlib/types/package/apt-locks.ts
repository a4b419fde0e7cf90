import { readFileSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";

const LOCKS = [
  "/var/lib/dpkg/lock-frontend",
  "/var/lib/dpkg/lock",
  "/var/lib/apt/lists/lock",
  "/var/cache/apt/archives/lock",
];

/** apt itself waits only for dpkg's lock, not for those of its index and its cache. */
export async function waitForLocks(call: BuiltinCall): Promise<void> {
  if (!isLocked()) return;
  call.print("Waiting for another package manager to finish\n");
  while (isLocked()) await sleep(250, undefined, { signal: call.signal });
}

function isLocked(): boolean {
  const held = readFileSync("/proc/locks", "utf8");
  return LOCKS.some((path) => {
    const inode = statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;
    return inode !== undefined && new RegExp(`POSIX .*:${inode} 0 EOF`).test(held);
  });
}
