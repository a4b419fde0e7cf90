import { closeSync, fsync, openSync } from "node:fs";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { promisify } from "node:util";
import { codeOf } from "../../protocol/errors.ts";
import type { Handle } from "./handle.ts";

export const syncDescriptor: (descriptor: number) => Promise<void> = promisify(fsync);

/** A directory that may be changed but not read cannot be synced, nor can one on some file systems. */
const CANNOT_SYNC: ReadonlySet<string | undefined> = new Set(["EACCES", "EINVAL"]);

export async function syncPath(path: string): Promise<void> {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    await syncDescriptor(descriptor);
  } catch (error) {
    if (!CANNOT_SYNC.has(codeOf(error))) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/**
 * Shares syncs between steps that run together. The syncs requested in one iteration of the event loop form a round
 * and resolve together, so those steps also reach their next sync together, and a directory is synced only once.
 */
export class SyncGroup {
  private round: SyncRound | undefined;

  /** Starts at once, so that the disk works while the next file is being written. */
  data(descriptor: number): Promise<void> {
    return this.current().include(syncDescriptor(descriptor));
  }

  /** A directory's entries, or a file's attributes. */
  metadata(handle: Handle): Promise<void> {
    const round = this.current();
    const inode = `${handle.stats.dev}:${handle.stats.ino}`;
    const sync = round.inodes.get(inode) ?? round.include(round.closed.then(() => syncPath(handle.pinned)));
    round.inodes.set(inode, sync);
    return sync;
  }

  private current(): SyncRound {
    return (this.round ??= new SyncRound(() => (this.round = undefined)));
  }
}

class SyncRound {
  readonly inodes = new Map<string, Promise<void>>();
  readonly closed: Promise<void>;
  private readonly syncs: Promise<unknown>[] = [];
  private readonly done: Promise<unknown>;

  constructor(onClose: () => void) {
    this.closed = yieldToEventLoop().then(onClose);
    this.done = this.closed.then(() => Promise.all(this.syncs));
  }

  /** Ends as `sync` does, but not before the round's other syncs. */
  include(sync: Promise<void>): Promise<void> {
    this.syncs.push(sync.catch(() => {}));
    return this.done.then(() => sync);
  }
}
