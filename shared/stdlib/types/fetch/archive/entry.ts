import { lstatSync, readlinkSync, type Stats, statSync } from "node:fs";
import { isMissing } from "../../../../host/files/errors.ts";
import { codeOf } from "../../../../protocol/errors.ts";
import { bytesOf, type RawPath, rawPath } from "./raw-path.ts";

export const DIRECTORY_STAMP = "directory";
/** Of a path that another archive has replaced. No file has it. */
export const REPLACED_STAMP = "replaced";

/** `made` by this archive, `shared` with another archive that made it, or `found` there before any of them. */
export const ENTRY_ORIGINS = ["made", "shared", "found"] as const;

/** A path that an archive has unpacked. */
export interface ArchiveEntry {
  /** Relative to the archive's directory, which is `.`. */
  readonly path: RawPath;
  /** See `stampOf`. */
  readonly stamp: string;
  /** While it is being replaced, the stamp of the earlier version's file, which may still be there. */
  readonly formerStamp?: string | undefined;
  /** Directories and links have none. */
  readonly mode?: number | undefined;
  readonly origin: (typeof ENTRY_ORIGINS)[number];
  /** An earlier archive of the same declaration had it, and the current one does not. */
  readonly leftover?: boolean | undefined;
}

/** Tells one content from another without reading it: a link's target, or a file's size and time. */
export function stampOf(path: Buffer, stats: Stats): string {
  if (stats.isDirectory()) return DIRECTORY_STAMP;
  if (stats.isSymbolicLink()) return `link ${rawPath(readlinkSync(path, "buffer"))}`;
  return stats.isFile() ? `file ${stats.size} ${stats.mtimeMs}` : `special ${stats.rdev}`;
}

export function modeOf(stats: Stats): number | undefined {
  return stats.isDirectory() || stats.isSymbolicLink() ? undefined : stats.mode & 0o7777;
}

export function isLinkEntry({ stamp }: ArchiveEntry): boolean {
  return stamp.startsWith("link ");
}

/** Whether what is at an absolute path is as it was unpacked. `uid` is the declared owner's, if there is one. */
export function isIntact(entry: ArchiveEntry, path: RawPath, uid: number | undefined): boolean {
  const stats = statsAt(path, lstatSync);
  if (stats === undefined) return false;
  const hasOwner = (uid ?? stats.uid) === stats.uid;
  if (entry.stamp !== DIRECTORY_STAMP)
    return hasOwner && modeOf(stats) === entry.mode && stampOf(bytesOf(path), stats) === entry.stamp;
  return stats.isDirectory() ? hasOwner || entry.origin !== "made" : leadsToDirectory(path);
}

export function leadsToDirectory(path: RawPath): boolean {
  return statsAt(path, statSync)?.isDirectory() ?? false;
}

export function statsAt(path: RawPath, stat: typeof statSync): Stats | undefined {
  try {
    return stat(bytesOf(path), { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error) || codeOf(error) === "ELOOP") return undefined;
    throw error;
  }
}
