import { readdirSync, rmdirSync, type Stats, unlinkSync } from "node:fs";
import { codeOf, UserError } from "../../protocol/errors.ts";
import { changeAt, type ChangeOptions } from "./change.ts";
import { explained, NothingChangedError } from "./errors.ts";
import type { Handle } from "./handle.ts";
import { type Location, MissingDirectoryError } from "./location.ts";
import { isMountPoint, mountPointsBelow } from "./mounts.ts";

/**
 * Removes a file, a link or an empty directory; with `force`, any directory. Says whether there was one. It follows no
 * link, and deletes nothing if anything is mounted at the path or below it.
 */
export async function removePath(path: string, options: ChangeOptions = {}): Promise<boolean> {
  try {
    return await changeAt(path, "remove", options, async ({ location, force }) => removeAt(location, force));
  } catch (error) {
    if (error instanceof MissingDirectoryError) return false;
    throw error;
  }
}

export function removeAt(location: Location, force: boolean): boolean {
  const { existing, pinned, path } = location;
  if (existing === undefined) return false;
  if (path === "/") throw new NothingChangedError("refusing to remove /");
  refuseMounts(location.directory, existing);
  if (!existing.stats.isDirectory()) {
    unlinkSync(pinned);
    return true;
  }
  if (force) empty(existing);
  try {
    rmdirSync(pinned);
  } catch (error) {
    if (force || codeOf(error) !== "ENOTEMPTY") throw error;
    throw new NothingChangedError(`${path} is a directory with files in it; force => true deletes them`);
  }
  return true;
}

/** Throws if what is at a path must not give way to something else: a mount, or without `force` a special file. */
export function requireReplaceable({ directory, existing, path }: Location, force: boolean): void {
  if (existing === undefined || existing.stats.isFile()) return;
  refuseMounts(directory, existing);
  const kind = specialKindOf(existing.stats);
  if (kind !== undefined && !force)
    throw new NothingChangedError(`${path} is ${kind}; force => true replaces it`);
}

function specialKindOf(stats: Stats): string | undefined {
  if (stats.isBlockDevice() || stats.isCharacterDevice()) return "a device";
  if (stats.isFIFO()) return "a FIFO";
  return stats.isSocket() ? "a socket" : undefined;
}

/** Throws if something is mounted on an entry of a directory, or anywhere below it. */
export function refuseMounts(directory: Handle, entry: Handle): void {
  if (isMountPoint(directory, entry))
    throw new NothingChangedError(`refusing to remove ${entry.path}: it is a mount point`);
  const below = entry.stats.isDirectory() ? mountPointsBelow(entry) : [];
  if (below.length === 0) return;
  throw new NothingChangedError(
    `refusing to remove ${entry.path}: something is mounted on ${below.join(", ")}`,
  );
}

function empty(directory: Handle): void {
  for (const entry of readdirSync(directory.pinned, { withFileTypes: true, encoding: "buffer" })) {
    try {
      if (entry.isDirectory()) removeSubdirectory(directory, entry.name);
      else unlinkSync(directory.rawEntry(entry.name));
    } catch (error) {
      // What another process has deleted meanwhile is gone all the same.
      if (codeOf(error) !== "ENOENT")
        throw explained(error, `remove ${directory.pathOf(entry.name.toString())}`);
    }
  }
}

function removeSubdirectory(directory: Handle, name: Buffer): void {
  const child = directory.child(name);
  try {
    // It may have been mounted since the removal began.
    if (child && isMountPoint(directory, child))
      throw new UserError(`stopped at ${child.path}: it is a mount point`);
    if (child?.stats.isDirectory()) empty(child);
  } finally {
    child?.close();
  }
  rmdirSync(directory.rawEntry(name));
}

/** The entries of a directory that a purge deletes: all but subdirectories and the names to keep. */
export function unmanagedEntries(directory: string, keep: readonly string[]): Buffer[] {
  const kept = new Set(keep);
  return readdirSync(directory, { withFileTypes: true, encoding: "buffer" })
    .filter((entry) => !entry.isDirectory() && !kept.has(entry.name.toString()))
    .map((entry) => entry.name)
    .sort((a, b) => a.compare(b));
}

export function purgeDirectory(
  path: string,
  keep: readonly string[],
  onRemove: (name: string) => void,
): Promise<boolean> {
  return changeAt(path, "purge", {}, async ({ location: { existing }, syncs }) => {
    if (!existing?.stats.isDirectory()) throw new NothingChangedError(`${path} is not a directory`);
    const names = unmanagedEntries(existing.pinned, keep);
    for (const name of names) refuseMountOn(existing, name);
    for (const name of names) {
      unlinkSync(existing.rawEntry(name));
      onRemove(name.toString());
    }
    await syncs.metadata(existing);
    return names.length > 0;
  });
}

function refuseMountOn(directory: Handle, name: Buffer): void {
  const entry = directory.child(name);
  try {
    if (entry) refuseMounts(directory, entry);
  } finally {
    entry?.close();
  }
}
