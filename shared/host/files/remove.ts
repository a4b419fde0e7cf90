import { readdirSync, rmdirSync, unlinkSync } from "node:fs";
import { codeOf } from "../../protocol/errors.ts";
import { changeAt, type ChangeOptions } from "./change.ts";
import { NothingChangedError } from "./errors.ts";
import type { Handle } from "./handle.ts";
import { type Location, MissingDirectoryError } from "./location.ts";

/** Removes a file, a link or an empty directory; with `force`, any directory. Says whether there was one. */
export async function removePath(path: string, options: ChangeOptions = {}): Promise<boolean> {
  try {
    return await changeAt(path, "remove", options, async ({ location, force }) => removeAt(location, force));
  } catch (error) {
    if (error instanceof MissingDirectoryError) return false;
    throw error;
  }
}

export function removeAt({ directory, existing, pinned, path }: Location, force: boolean): boolean {
  if (existing === undefined) return false;
  if (!existing.stats.isDirectory()) {
    unlinkSync(pinned);
    return true;
  }
  if (path === "/") throw new NothingChangedError("refusing to remove /");
  if (force) empty(existing, directory.stats.dev);
  try {
    rmdirSync(pinned);
  } catch (error) {
    if (force || codeOf(error) !== "ENOTEMPTY") throw error;
    throw new NothingChangedError(`${path} is a directory with files in it; force => true deletes them`);
  }
  return true;
}

function empty(directory: Handle, device: number): void {
  if (directory.stats.dev !== device)
    throw new NothingChangedError(`refusing to empty ${directory.path}: it is a mount point`);
  for (const entry of readdirSync(directory.pinned, { withFileTypes: true, encoding: "buffer" })) {
    if (!entry.isDirectory()) {
      unlinkSync(rawEntry(directory, entry.name));
      continue;
    }
    const child = directory.child(entry.name.toString());
    try {
      if (child?.stats.isDirectory()) empty(child, device);
    } finally {
      child?.close();
    }
    rmdirSync(rawEntry(directory, entry.name));
  }
}

/** A name need not be valid UTF-8. */
function rawEntry(directory: Handle, name: Buffer): Buffer {
  return Buffer.concat([Buffer.from(directory.entry("")), name]);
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
    for (const name of names) {
      unlinkSync(rawEntry(existing, name));
      onRemove(name.toString());
    }
    await syncs.metadata(existing);
    return names.length > 0;
  });
}
