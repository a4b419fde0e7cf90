import { chmodSync, chownSync, type Stats } from "node:fs";
import { Accounts } from "./accounts.ts";
import { explained, NothingChangedError } from "./errors.ts";
import { AttributeCopier } from "./extended-attributes.ts";
import type { Handle } from "./handle.ts";
import { isOtherUser, locate, type LocateOptions, type Location } from "./location.ts";
import { SyncGroup, syncPath } from "./sync-group.ts";

const PERMISSION_BITS = 0o7777;
const SET_ID_BITS = 0o6000;
const WRITABLE_BY_OTHERS = 0o022;

/** What the steps of one group share: syncs, copies of attributes, account look-ups, and open directories by path. */
export class Workspace {
  readonly syncs = new SyncGroup();
  readonly copier = new AttributeCopier();
  readonly accounts = new Accounts();
  readonly directories = new Map<string, Handle>();
}

export interface ChangeOptions extends LocateOptions {
  readonly mode?: number | undefined;
  /** A name or an id. */
  readonly owner?: string | undefined;
  readonly group?: string | undefined;
  /** Replace or remove what is in the way, even a directory with all that is in it. */
  readonly force?: boolean | undefined;
  readonly workspace?: Workspace | undefined;
}

/** What is left undefined is kept as it is. */
export interface Attributes {
  readonly mode: number | undefined;
  readonly uid: number | undefined;
  readonly gid: number | undefined;
}

/** What an action of `changeAt` works with. */
export interface PathChange {
  readonly location: Location;
  readonly attributes: Attributes;
  readonly force: boolean;
  readonly syncs: SyncGroup;
  readonly copier: AttributeCopier;
}

/** Locates a path and calls `action`, which says whether it changed anything. The change is on disk on return. */
export async function changeAt(
  path: string,
  verb: string,
  options: ChangeOptions,
  action: (change: PathChange) => Promise<boolean>,
): Promise<boolean> {
  const { syncs, copier, accounts, directories } = options.workspace ?? new Workspace();
  let location: Location | undefined;
  try {
    const uid = options.owner === undefined ? undefined : await accounts.users.idOf(options.owner);
    const gid = options.group === undefined ? undefined : await accounts.groups.idOf(options.group);
    location = locate(path, options, directories);
    const attributes = { mode: options.mode, uid, gid };
    const changed = await action({ location, attributes, force: options.force ?? false, syncs, copier });
    if (changed) await syncs.metadata(location.directory);
    for (const parent of location.changedParents) await syncPath(parent);
    return changed;
  } catch (error) {
    throw explained(error, `${verb} ${path}`);
  } finally {
    location?.close();
  }
}

/** Takes the attributes that were not declared from an existing file. A new owner does not inherit set-id bits. */
export function withDefaultsFrom(
  stats: Stats,
  { mode, uid = stats.uid, gid = stats.gid }: Attributes,
): Attributes {
  const hasNewOwner = (uid !== stats.uid || gid !== stats.gid) && stats.isFile();
  return { uid, gid, mode: mode ?? stats.mode & PERMISSION_BITS & ~(hasNewOwner ? SET_ID_BITS : 0) };
}

export function setAttributes(handle: Handle, { mode, uid, gid }: Attributes): boolean {
  const { stats } = handle;
  const changesOwner = (uid ?? stats.uid) !== stats.uid || (gid ?? stats.gid) !== stats.gid;
  // A change of owner clears the set-id bits, so the mode comes after it.
  const changesMode =
    mode !== undefined &&
    !stats.isSymbolicLink() &&
    (changesOwner || mode !== (stats.mode & PERMISSION_BITS));
  if (changesOwner) chownSync(handle.pinned, uid ?? -1, gid ?? -1);
  if (changesMode) chmodSync(handle.pinned, mode);
  return changesOwner || changesMode;
}

/** Whoever may write to a directory may have hard-linked someone else's file into it. */
export function isUntrustedHardLink(directory: Handle, { stats }: Handle): boolean {
  if (stats.nlink < 2 || stats.isDirectory()) return false;
  const { uid, mode } = directory.stats;
  return isOtherUser(uid) ? stats.uid !== uid : (mode & WRITABLE_BY_OTHERS) !== 0;
}

export function refuseUntrustedHardLink(directory: Handle, file: Handle): void {
  if (!isUntrustedHardLink(directory, file)) return;
  throw new NothingChangedError(
    `refusing to use ${file.path}: it has other hard links, in a directory that another user can write to`,
  );
}
