import { readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { identify, isAlive, type ProcessIdentity } from "../../host/process/identity.ts";
import { SECOND } from "../../protocol/duration.ts";
import { pause } from "../../support/repeat.ts";

const GRACE_MS = 10 * SECOND;

/**
 * Ends any Redis that a killed server left in its directory, whose lock the caller holds. Two must never
 * append to one file. A pid file would miss one whose server died just after starting it.
 */
export async function endOrphans(directory: string): Promise<void> {
  const cwd = realpathSync(directory);
  const orphans = readdirSync("/proc").flatMap((entry) =>
    /^\d+$/.test(entry) ? redisAt(Number(entry), cwd) : [],
  );
  await Promise.all(orphans.map(end));
}

function redisAt(pid: number, cwd: string): ProcessIdentity[] {
  try {
    const isOurs =
      readlinkSync(`/proc/${pid}/cwd`) === cwd &&
      /^(redis|valkey)-(server|aof)/.test(readFileSync(`/proc/${pid}/comm`, "utf8"));
    const identity = isOurs ? identify(pid) : undefined;
    return identity ? [identity] : [];
  } catch {
    // Another user's process, or one that has just ended.
    return [];
  }
}

async function end(orphan: ProcessIdentity): Promise<void> {
  const killAt = performance.now() + GRACE_MS;
  signal(orphan, "SIGTERM");
  while (isAlive(orphan)) {
    signal(orphan, performance.now() < killAt ? "SIGCONT" : "SIGKILL");
    await pause(20);
  }
}

function signal({ pid }: ProcessIdentity, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended already.
  }
}
