import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { HostBusyError } from "../../protocol/host.ts";
import { explained } from "../files/errors.ts";
import { identify, isAlive } from "../process/identity.ts";
import { holdLifeline, isHeld } from "./lifeline.ts";

const ATTEMPTS = 4;
/** A name like an editor's lock is no part of a policy, whose directory may hold the state's. */
const SPARE = ".#spare";

/**
 * Makes an entry named after this process, and then looks for the entry of another live process. Of two that try at
 * once, at least one sees the other. The entry of a process that has ended is deleted, so no lock is ever stale.
 */
export async function acquireLock(directory: string, bootId: string): Promise<() => void> {
  try {
    return await acquire(directory, bootId);
  } catch (error) {
    throw explained(error, `take the lock in ${directory}`);
  }
}

async function acquire(directory: string, bootId: string): Promise<() => void> {
  for (let attempt = 1; ; attempt++) {
    // The first release reads the first three parts. The last tells equal processes of two containers apart.
    const unique = Math.random().toString(36).slice(2, 10);
    const name = `${process.pid}.${identify(process.pid)?.started}.${bootId}.${unique}`;
    const release = await holdLifeline(join(directory, name), join(directory, SPARE));
    let holder: string | undefined;
    try {
      holder = otherHolder(directory, name, bootId);
    } catch (error) {
      release();
      throw error;
    }
    if (holder === undefined) return release;
    release();
    if (attempt === ATTEMPTS)
      throw new HostBusyError(`Another run is in progress on this machine: ${holder} holds the lock.`);
    // If two tried at the same moment, both have released. A random wait lets one of them win.
    await sleep(Math.random() * 40);
  }
}

/** Who else has the lock or is taking it, in words. */
function otherHolder(directory: string, own: string, ownBootId: string): string | undefined {
  for (const entry of readdirSync(directory, { withFileTypes: true })) {
    if (entry.name === own || entry.name === SPARE) continue;
    const path = join(directory, entry.name);
    const [pid, started = "", bootId] = entry.name.split(".");
    if (bootId === ownBootId && isAlive({ pid: Number(pid), started })) return `process ${pid}`;
    if (entry.isFIFO() && isHeld(path)) return `process ${pid} of another container`;
    rmSync(path, { force: true });
  }
  // One that came just before this entry was held has taken it for stale.
  return existsSync(join(directory, own)) ? undefined : "another process";
}
