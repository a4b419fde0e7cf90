import { chmodSync, chownSync, type Stats } from "node:fs";
import { Accounts } from "./accounts.ts";
import { explained, NothingChangedError } from "./errors.ts";
import type { Handle } from "./handle.ts";
import { isStranger, locate, type LocateOptions, type Location } from "./location.ts";
import { SyncGroup, syncPath } from "./sync-group.ts";

const PERMISSION_BITS = 0o7777;
const SET_ID_BITS = 0o6000;
const WRITABLE_BY_OTHERS = 0o022;

/** What changes that are made together have in common. */
export class Workspace {
  readonly syncs = new SyncGroup();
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

export interface Change {
  readonly location: Location;
  readonly attributes: Attributes;
  readonly force: boolean;
  readonly syncs: SyncGroup;
}

/** Pins a path for an action that says whether it changed anything, and has the change on disk on return. */
export async function changeAt(
  path: string,
  verb: string,
  options: ChangeOptions,
  action: (change: Change) => Promise<boolean>,
): Promise<boolean> {
  const { syncs, accounts, directories } = options.workspace ?? new Workspace();
  let location: Location | undefined;
  try {
    const uid = options.owner === undefined ? undefined : await accounts.users.idOf(options.owner);
    const gid = options.group === undefined ? undefined : await accounts.groups.idOf(options.group);
    location = locate(path, options, directories);
    const attributes = { mode: options.mode, uid, gid };
    const changed = await action({ location, attributes, force: options.force ?? false, syncs });
    if (changed) await syncs.metadata(location.directory);
    for (const parent of location.extended) await syncPath(parent);
    return changed;
  } catch (error) {
    throw explained(error, `${verb} ${path}`);
  } finally {
    location?.close();
  }
}

/** Fills what was not declared from a file that is there. A new owner does not inherit set-id bits. */
export function keeping(stats: Stats, { mode, uid = stats.uid, gid = stats.gid }: Attributes): Attributes {
  const reowned = (uid !== stats.uid || gid !== stats.gid) && stats.isFile();
  return { uid, gid, mode: mode ?? stats.mode & PERMISSION_BITS & ~(reowned ? SET_ID_BITS : 0) };
}

export function setAttributes(handle: Handle, { mode, uid, gid }: Attributes): boolean {
  const { stats } = handle;
  const reown = (uid ?? stats.uid) !== stats.uid || (gid ?? stats.gid) !== stats.gid;
  // A change of owner clears the set-id bits, so the mode comes after it.
  const remode =
    mode !== undefined && !stats.isSymbolicLink() && (reown || mode !== (stats.mode & PERMISSION_BITS));
  if (reown) chownSync(handle.pinned, uid ?? -1, gid ?? -1);
  if (remode) chmodSync(handle.pinned, mode);
  return reown || remode;
}

/** Whoever may write to a directory may have hard-linked someone else's file into it. */
export function mayBePlanted(directory: Handle, { stats }: Handle): boolean {
  if (stats.nlink < 2 || stats.isDirectory()) return false;
  const { uid, mode } = directory.stats;
  return isStranger(uid) ? stats.uid !== uid : (mode & WRITABLE_BY_OTHERS) !== 0;
}

export function refusePlanted(directory: Handle, file: Handle): void {
  if (!mayBePlanted(directory, file)) return;
  throw new NothingChangedError(
    `refusing to use ${file.path}: it has other hard links, in a directory that another user can write to`,
  );
}
