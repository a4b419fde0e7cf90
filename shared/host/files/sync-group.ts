import { closeSync, fsync, openSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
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

interface Round {
  readonly jobs: Map<string, () => Promise<void>>;
  readonly failures: Promise<ReadonlyMap<string, unknown>>;
}

/**
 * Puts the writes of steps that run together on disk together. All who ask in one turn of the event loop
 * go on at the same moment, so they also reach their next sync together, and a directory is synced once.
 */
export class SyncGroup {
  private round: Round | undefined;

  data(descriptor: number): Promise<void> {
    return this.join(`descriptor ${descriptor}`, () => syncDescriptor(descriptor));
  }

  /** A directory's entries, or a file's attributes. */
  metadata(handle: Handle): Promise<void> {
    return this.join(`inode ${handle.stats.dev} ${handle.stats.ino}`, () => syncPath(handle.pinned));
  }

  private async join(key: string, job: () => Promise<void>): Promise<void> {
    this.round ??= this.open();
    this.round.jobs.set(key, job);
    const failures = await this.round.failures;
    if (failures.has(key)) throw failures.get(key);
  }

  private open(): Round {
    const jobs = new Map<string, () => Promise<void>>();
    return { jobs, failures: this.flush(jobs) };
  }

  private async flush(jobs: Round["jobs"]): Round["failures"] {
    await nextTurn();
    this.round = undefined;
    const failures = new Map<string, unknown>();
    await Promise.all(
      [...jobs].map(([key, job]) => job().catch((error: unknown) => failures.set(key, error))),
    );
    return failures;
  }
}
