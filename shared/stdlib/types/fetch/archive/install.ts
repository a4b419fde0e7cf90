import {
  chmodSync,
  chownSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  futimesSync,
  linkSync,
  mkdirSync,
  openSync,
  readlinkSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { posix } from "node:path";
import { explained } from "../../../../host/files/errors.ts";
import type { Handle } from "../../../../host/files/handle.ts";
import { removePath } from "../../../../host/files/remove.ts";
import { UserError } from "../../../../protocol/errors.ts";
import { type ArchiveEntry, modeOf, stampOf } from "./entry.ts";
import type { Placement } from "./placement.ts";
import type { RawPath } from "./raw-path.ts";
import { type ArchiveOwner, openStaged, type StagedEntry } from "./staging.ts";
import type { Tree } from "./tree.ts";

const SETGID = 0o2000;

/**
 * Puts staged files in their places, each by a rename, so that a running program keeps its own. They are copied and not
 * moved, so that they get the group, default ACL and SELinux label of the directory that they end up in.
 */
export class Installer {
  /** Where each staged file with several names was put first, by its inode. */
  private readonly linked = new Map<number, RawPath>();

  constructor(
    private readonly staging: Tree,
    private readonly tree: Tree,
    private readonly owner: ArchiveOwner | undefined,
    /** What a file is called until it is complete. */
    private readonly temporaryName: string,
  ) {}

  /** Gives the entries as they are afterwards. */
  async install(placements: readonly Placement[], signal: AbortSignal): Promise<ArchiveEntry[]> {
    const entries: ArchiveEntry[] = [];
    for (const placement of placements) {
      signal.throwIfAborted();
      try {
        entries.push(await this.place(placement));
      } catch (error) {
        throw explained(error, `unpack ${this.tree.nameOf(placement.entry.path)}`);
      }
    }
    // Last, since only root can write to a directory that is read-only.
    for (const { action, staged } of placements.toReversed()) {
      if (action !== "write" || !staged.stats.isDirectory()) continue;
      const { pinned, stats } = this.tree.directory(staged.path);
      if ((staged.mode & 0o700) !== 0o700) chmodSync(pinned, staged.mode | (stats.mode & SETGID));
    }
    return entries;
  }

  private async place({ action, staged, entry }: Placement): Promise<ArchiveEntry> {
    if (action === "adopt") this.adopt(entry.path);
    if (action !== "write") return entry;
    if (staged.stats.isDirectory()) this.makeDirectory(staged);
    else await this.replace(staged);
    const written = this.tree.find(entry.path);
    if (written === undefined) throw this.replacedMeanwhile(entry.path);
    const { path, origin } = entry;
    return { path, origin, stamp: stampOf(written.pinned, written.stats), mode: modeOf(written.stats) };
  }

  /** A file with further hard links may be someone else's, and keeps its owner. */
  private adopt(path: RawPath): void {
    const isAdoptable = (stats: Stats): boolean => stats.isDirectory() || stats.nlink === 1;
    const found = this.tree.find(path);
    if (found !== undefined && isAdoptable(found.stats)) this.giveToOwner(path, isAdoptable);
  }

  private makeDirectory({ path, mode }: StagedEntry): void {
    if (this.tree.find(path) !== undefined) unlinkSync(this.tree.pin(path));
    mkdirSync(this.tree.pin(path), 0o700);
    const isNew = (stats: Stats): boolean => stats.isDirectory() && stats.uid === process.geteuid?.();
    this.giveToOwner(path, isNew, ({ pinned, stats }) =>
      chmodSync(pinned, mode | 0o700 | (stats.mode & SETGID)),
    );
  }

  private async replace(staged: StagedEntry): Promise<void> {
    const { tree } = this;
    const temporary = posix.join(posix.dirname(staged.path), this.temporaryName);
    rmSync(tree.pin(temporary), { force: true });
    try {
      await this.create(temporary, staged);
      if (tree.find(staged.path)?.stats.isDirectory())
        await removePath(tree.nameOf(staged.path), { force: true });
      renameSync(tree.pin(temporary), tree.pin(staged.path));
    } catch (error) {
      rmSync(tree.pin(temporary), { force: true });
      throw error;
    }
  }

  private async create(path: RawPath, staged: StagedEntry): Promise<void> {
    const { staging, tree } = this;
    const { source, stats } = staged;
    if (stats.isSymbolicLink()) {
      symlinkSync(readlinkSync(staging.pin(source), "buffer"), tree.pin(path));
      this.giveToOwner(path, (made) => made.isSymbolicLink());
    } else if (!stats.isFile()) {
      // Node cannot make a device or a FIFO.
      renameSync(staging.pin(source), tree.pin(path));
    } else if (!this.linkToEarlier(path, stats)) {
      await this.copy(staged, path);
      if (stats.nlink > 1) this.linked.set(stats.ino, staged.path);
      // So the archive takes its room on the disk only once.
      unlinkSync(staging.pin(source));
    }
  }

  private linkToEarlier(path: RawPath, { ino }: Stats): boolean {
    const earlier = this.linked.get(ino);
    if (earlier === undefined) return false;
    const directory = this.tree.directory(posix.dirname(earlier)).share();
    try {
      const name = Buffer.from(posix.basename(earlier), "latin1");
      if (directory?.stats.dev !== this.tree.directory(posix.dirname(path)).stats.dev) return false;
      linkSync(directory.rawEntry(name), this.tree.pin(path));
      return true;
    } finally {
      directory?.close();
    }
  }

  private async copy({ source, stats, mode }: StagedEntry, path: RawPath): Promise<void> {
    const original = openStaged(this.staging, source, this.owner);
    let descriptor: number | undefined;
    try {
      if (!original.stats.isFile()) throw this.replacedMeanwhile(source);
      descriptor = openSync(this.tree.pin(path), "wx", 0o600);
      if (this.owner !== undefined) fchownSync(descriptor, this.owner.uid, this.groupAt(path, this.owner));
      await copyFile(original.pinned, `/proc/self/fd/${descriptor}`, constants.COPYFILE_FICLONE);
      fchmodSync(descriptor, mode);
      futimesSync(descriptor, new Date(), stats.mtime);
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
      original.close();
    }
  }

  private giveToOwner(
    path: RawPath,
    isExpected: (stats: Stats) => boolean,
    finish?: (handle: Handle) => void,
  ): void {
    const handle = this.tree.open(path);
    try {
      if (handle === undefined || !isExpected(handle.stats)) throw this.replacedMeanwhile(path);
      if (this.owner !== undefined) chownSync(handle.pinned, this.owner.uid, this.groupAt(path, this.owner));
      finish?.(handle);
    } finally {
      handle?.close();
    }
  }

  /** In a setgid directory, a new file keeps the group that it was given. */
  private groupAt(path: RawPath, { gid }: ArchiveOwner): number {
    return (this.tree.directory(posix.dirname(path)).stats.mode & SETGID) === 0 ? gid : -1;
  }

  private replacedMeanwhile(path: RawPath): Error {
    return new UserError(`${this.tree.nameOf(path)} was replaced while it was being unpacked`);
  }
}
