import { chownSync, readdirSync } from "node:fs";
import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import { changeAt } from "../../../host/files/change.ts";
import { NothingChangedError } from "../../../host/files/errors.ts";
import type { Handle } from "../../../host/files/handle.ts";
import { isMountPoint } from "../../../host/files/mounts.ts";
import { type BuiltinState, stateOf } from "../../descriptors/builtin.ts";
import { trackedPaths } from "./repository.ts";

const SETGID = 0o2000;

interface OwnerChange {
  readonly from: number;
  readonly uid: number;
  readonly gid: number;
  /** The tracked paths, and the directories above them. */
  readonly tracked: ReadonlySet<string>;
}

/** Gives git's data and the tracked files to another user, where they belong to the user who has `.git` now. */
export async function chownCheckout(
  { path, owner }: { path: string; owner: string },
  { workspace }: BuiltinCall,
): Promise<BuiltinState> {
  const { id: uid, fields } = await workspace.accounts.users.require(owner);
  const changed = await changeAt(
    `${path}/.git`,
    "change the owner of",
    { workspace },
    async ({ location }) => {
      const { directory, existing } = location;
      if (!existing?.stats.isDirectory()) throw new NothingChangedError(`${path} is no checkout`);
      if (existing.stats.uid === uid) return false;
      const tracked = new Set((await trackedPaths(path, owner)).flatMap(withDirectories));
      const change = { from: existing.stats.uid, uid, gid: Number(fields[3]), tracked };
      chownContents(directory, "", change);
      chown(directory, directory, change);
      // Last, since its owner tells whether this is done.
      chown(directory, existing, change);
      return true;
    },
  );
  return stateOf(changed);
}

function withDirectories(path: string): string[] {
  return path.split("/").map((_, at, names) => names.slice(0, at + 1).join("/"));
}

function chownContents(directory: Handle, prefix: string, change: OwnerChange): void {
  for (const name of readdirSync(directory.pinned, "buffer")) {
    const path = prefix + name.toString();
    const entry =
      change.tracked.has(path) || /(^|\/)\.git(\/|$)/.test(path) ? directory.child(name) : undefined;
    try {
      if (entry === undefined || isMountPoint(directory, entry)) continue;
      if (entry.stats.isDirectory()) chownContents(entry, `${path}/`, change);
      if (path !== ".git") chown(directory, entry, change);
    } finally {
      entry?.close();
    }
  }
}

function chown(parent: Handle, { stats, pinned }: Handle, { from, uid, gid }: OwnerChange): void {
  // A local clone shares its objects with the repository, by hard links. They are read-only, so their owner is no matter.
  if (stats.uid !== from || (stats.nlink > 1 && !stats.isDirectory())) return;
  chownSync(pinned, uid, (parent.stats.mode & SETGID) === 0 ? gid : -1);
}
