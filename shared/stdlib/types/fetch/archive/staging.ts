import { chmodSync, chownSync, mkdirSync, type Stats, utimesSync } from "node:fs";
import type { BuiltinCall } from "../../../../host/executor/builtin-call.ts";
import { NothingChangedError } from "../../../../host/files/errors.ts";
import type { Handle } from "../../../../host/files/handle.ts";
import { isOtherUser } from "../../../../host/files/location.ts";
import { removePath } from "../../../../host/files/remove.ts";
import { UserError } from "../../../../protocol/errors.ts";
import { stampOf } from "./entry.ts";
import { extract } from "./extract.ts";
import { type RawPath, textOf } from "./raw-path.ts";
import { isReceiptName } from "./receipt.ts";
import { Tree } from "./tree.ts";

/** No set-id bit, and no writing by others, whatever the archive says and whatever the umask is. */
const ALLOWED_MODE = 0o755;
const OWNER_ACCESS = { directory: 0o700, file: 0o400 };

export interface ArchiveOwner {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
}

/** Something that the archive holds. */
export interface StagedEntry {
  /** Where it is in the staging directory. */
  readonly source: RawPath;
  /** Where it belongs in the archive's directory. */
  readonly path: RawPath;
  readonly stats: Stats;
  readonly stamp: string;
  readonly mode: number;
}

export interface StagedArchive {
  readonly tree: Tree;
  /** A directory comes before what is in it. */
  readonly entries: readonly StagedEntry[];
}

interface StagingRequest {
  readonly file: string;
  /** The hidden name in the archive's directory under which to extract it. */
  readonly name: string;
  readonly strip: number;
  readonly owner: ArchiveOwner | undefined;
}

/** Extracts an archive where it can do no harm, so that a damaged one changes nothing, and `use` sees all of it first. */
export async function withStaged(
  parent: Handle,
  { file, name, strip, owner }: StagingRequest,
  call: BuiltinCall,
  use: (archive: StagedArchive) => Promise<void>,
): Promise<void> {
  const path = parent.pathOf(name);
  await removePath(path, { force: true });
  // The outer directory keeps everyone out, even if the archive opens up the inner one.
  const outer = makePrivateDirectory(parent, name);
  let tree: Tree | undefined;
  try {
    tree = new Tree(makePrivateDirectory(outer, "files"), false);
    if (owner !== undefined) chownSync(tree.root.pinned, owner.uid, -1);
    const toStrip = await extract({ file, directory: tree.root, strip, user: owner?.name }, call);
    const entries = listEntries(tree, toStrip, owner);
    if (entries.length === 0 && strip > 0)
      throw new NothingChangedError(`strip => ${strip} leaves nothing of the archive`);
    await use({ tree, entries });
  } finally {
    tree?.close();
    outer.close();
    await removePath(path, { force: true });
  }
}

function makePrivateDirectory(parent: Handle, name: string): Handle {
  mkdirSync(parent.entry(name), 0o700);
  const made = parent.child(name);
  if (made?.stats.isDirectory() && !isOtherUser(made.stats.uid)) return made;
  made?.close();
  throw new UserError(`${parent.pathOf(name)} was replaced while it was being made`);
}

function listEntries(tree: Tree, strip: number, owner: ArchiveOwner | undefined): StagedEntry[] {
  chmodSync(tree.root.pinned, OWNER_ACCESS.directory);
  const entries = new Map<RawPath, StagedEntry>();
  for (const source of tree.walk(".")) {
    const mode = normalize(tree, source, owner);
    const path = source.split("/").slice(strip).join("/");
    const found = tree.find(source);
    // An archive that was made of an unpacked directory holds that one's receipt.
    if (found === undefined || path === "" || isReceiptName(path)) continue;
    const { pinned, stats } = found;
    if (entries.has(path) && entries.get(path)?.stats.isDirectory() !== stats.isDirectory())
      throw new NothingChangedError(`after strip, ${textOf(path)} is both a file and a directory`);
    entries.set(path, { source, path, stats, stamp: stampOf(pinned, stats), mode });
  }
  return [...entries.values()];
}

/** Makes a staged path safe and possible to read, and gives the mode that it should end up with. */
function normalize(tree: Tree, path: RawPath, owner: ArchiveOwner | undefined): number {
  const handle = openStaged(tree, path, owner);
  try {
    const { stats, pinned } = handle;
    const mode = stats.mode & ALLOWED_MODE;
    if (stats.isSymbolicLink()) return mode;
    const readable = mode | OWNER_ACCESS[stats.isDirectory() ? "directory" : "file"];
    if (readable !== (stats.mode & 0o7777)) chmodSync(pinned, readable);
    // Whole seconds survive a backup, and tell the file from one that is edited within that second.
    if (stats.isFile() && stats.mtimeMs % 1000 !== 0)
      utimesSync(pinned, stats.atime, new Date(Math.floor(stats.mtimeMs / 1000) * 1000));
    return mode;
  } finally {
    handle.close();
  }
}

/** The owner's other processes could have put someone else's file there. */
export function openStaged(tree: Tree, path: RawPath, owner: ArchiveOwner | undefined): Handle {
  const handle = tree.open(path);
  if (handle !== undefined && (owner?.uid ?? handle.stats.uid) === handle.stats.uid) return handle;
  handle?.close();
  throw new UserError(`${textOf(path)} was replaced while it was being unpacked`);
}
