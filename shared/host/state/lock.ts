import { closeSync, existsSync, openSync, readdirSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import type { Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { HostBusyError } from "../../protocol/host.ts";
import { explained, ifExists } from "../files/errors.ts";
import { identify, isAlive } from "../process/identity.ts";
import { hasListener, listenAt } from "../process/unix-socket.ts";

const ATTEMPTS = 4;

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
    const claim = new LockClaim(directory, bootId);
    let holder: string | undefined;
    try {
      await claim.make();
      holder = await claim.otherHolder();
    } catch (error) {
      claim.release();
      throw error;
    }
    if (holder === undefined) return () => claim.release();
    claim.release();
    if (attempt === ATTEMPTS)
      throw new HostBusyError(`Another run is in progress on this machine: ${holder} holds the lock.`);
    // If two tried at the same moment, both have released. A random wait lets one of them win.
    await sleep(Math.random() * 40);
  }
}

/**
 * An entry in a lock's directory: a socket that its process listens on. The kernel closes that when the process ends,
 * and it answers from any container, where a process id would mean nothing.
 */
class LockClaim {
  private readonly name: string;
  private readonly descriptor: number;
  private server: Server | undefined;
  private released = false;

  constructor(
    directory: string,
    private readonly bootId: string,
  ) {
    // The first release reads the first three parts. The last tells equal processes of two containers apart.
    const unique = Math.random().toString(36).slice(2, 10);
    this.name = `${process.pid}.${identify(process.pid)?.started}.${bootId}.${unique}`;
    this.descriptor = openSync(directory, "r");
  }

  async make(): Promise<void> {
    const path = this.pathOf(this.name);
    this.server = await listenAt(path);
    // Some shared file systems hold no sockets.
    if (this.server === undefined) writeFileSync(path, "", { flag: "wx" });
  }

  /** Who else has the lock or is taking it, in words. */
  async otherHolder(): Promise<string | undefined> {
    for (const entry of readdirSync(this.pathOf(""), { withFileTypes: true })) {
      if (entry.name === this.name) continue;
      const path = this.pathOf(entry.name);
      const [pid, started = "", bootId] = entry.name.split(".");
      if (bootId === this.bootId && isAlive({ pid: Number(pid), started })) return `process ${pid}`;
      if (entry.isSocket() && (await hasListener(path))) return `process ${pid} of another container`;
      rmSync(path, { force: true });
    }
    // One that came just before this socket listened has taken it for stale.
    return existsSync(this.pathOf(this.name)) ? undefined : "another process";
  }

  release(): void {
    if (this.released) return;
    this.released = true;
    ifExists(() => unlinkSync(this.pathOf(this.name)));
    this.server?.close();
    closeSync(this.descriptor);
  }

  /** Short, whatever the directory's own path: a socket's has at most 107 bytes. */
  private pathOf(name: string): string {
    return `/proc/self/fd/${this.descriptor}/${name}`;
  }
}
