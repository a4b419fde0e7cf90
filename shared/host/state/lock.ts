import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, UserError } from "../../protocol/errors.ts";
import { HostBusyError } from "../../protocol/host.ts";
import { explained } from "../files/errors.ts";
import { identify, isAlive } from "../process/identity.ts";

const ATTEMPTS = 4;

/**
 * Creates a file named after this process, and then looks for the file of another live process. Of two that try at
 * once, at least one sees the other. The file of a process that has ended is deleted, so no lock is ever stale.
 */
export async function acquireLock(directory: string, bootId: string): Promise<() => void> {
  const name = `${process.pid}.${identify(process.pid)?.started}.${bootId}`;
  const release = (): void => rmSync(join(directory, name), { force: true });
  for (let attempt = 1; ; attempt++) {
    try {
      writeFileSync(join(directory, name), "", { flag: "wx" });
    } catch (error) {
      throw codeOf(error) === "EEXIST"
        ? heldBy(process.pid)
        : explained(error, `take the lock in ${directory}`);
    }
    const holder = otherHolder(directory, name, bootId);
    if (holder === undefined) return release;
    release();
    if (attempt === ATTEMPTS) throw heldBy(holder);
    // If two tried at the same moment, both have released. A random wait lets one of them win.
    await sleep(Math.random() * 40);
  }
}

function otherHolder(directory: string, own: string, currentBootId: string): number | undefined {
  for (const name of readdirSync(directory)) {
    if (name === own) continue;
    const [pid, started = "", bootId] = name.split(".");
    if (bootId === currentBootId && isAlive({ pid: Number(pid), started })) return Number(pid);
    rmSync(join(directory, name), { force: true });
  }
  return undefined;
}

function heldBy(pid: number): UserError {
  return new HostBusyError(`Another run is in progress on this machine: process ${pid} holds the lock.`);
}
