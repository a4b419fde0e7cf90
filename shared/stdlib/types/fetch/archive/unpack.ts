import { chmodSync, chownSync, existsSync, lstatSync } from "node:fs";
import { basename, dirname, normalize } from "node:path";
import type { BuiltinCall } from "../../../../host/executor/builtin-call.ts";
import { makeDirectory } from "../../../../host/files/make-directory.ts";
import { removePath } from "../../../../host/files/remove.ts";
import type { Hash } from "../../../../protocol/hash.ts";
import { verifyChecksum } from "../checksum.ts";
import { withDownload } from "../download.ts";
import { findDamage } from "./damage.ts";
import { SharedPaths } from "./shared-paths.ts";
import { type ArchiveEntry, DIRECTORY_STAMP, statsAt } from "./entry.ts";
import { Installer } from "./install.ts";
import { requirePermission } from "./permission.ts";
import { type Destination, type Placement, planPlacements } from "./placement.ts";
import { below } from "./raw-path.ts";
import { readReceipt, type Receipt, writeReceipt } from "./receipt.ts";
import { removeEntries } from "./remove.ts";
import { type ArchiveOwner, type StagedArchive, type StagedEntry, withStaged } from "./staging.ts";
import { Tree } from "./tree.ts";

interface UnpackArguments {
  /** The receipt's path. The archive is unpacked into its directory. */
  readonly receipt: string;
  /** The archive's path. Without it, the archive is downloaded. */
  readonly path: string | undefined;
  readonly sha256: string | undefined;
  readonly strip: number;
  readonly owner: string | undefined;
  readonly force: boolean;
  readonly ignore: readonly string[];
  /** The paths that other declarations manage. */
  readonly rest: readonly string[];
}

/** An archive on the node whose checksum is known. */
interface UnpackRequest {
  readonly receipt: string;
  readonly file: string;
  readonly sha256: Hash;
  readonly strip: number;
  readonly owner: ArchiveOwner | undefined;
  readonly force: boolean;
  readonly shared: SharedPaths;
}

export async function unpack(args: UnpackArguments, call: BuiltinCall): Promise<"changed"> {
  const owner = args.owner === undefined ? undefined : await findOwner(args.owner, call);
  const receipt = normalize(args.receipt);
  const shared = new SharedPaths(receipt, args.rest, args.ignore);
  async function unpackFile(file: string): Promise<void> {
    const sha256 = await verifyChecksum(file, args.sha256);
    await unpackVerified(
      { receipt, file, sha256, strip: args.strip, owner, force: args.force, shared },
      call,
    );
  }
  if (args.path !== undefined) await unpackFile(args.path);
  else await withDownload(call, (file) => unpackFile(readableOnlyBy(owner, file)));
  return "changed";
}

async function findOwner(name: string, { workspace }: BuiltinCall): Promise<ArchiveOwner> {
  const { id, fields } = await workspace.accounts.users.require(name);
  return { name, uid: id, gid: Number(fields[3]) };
}

function readableOnlyBy(owner: ArchiveOwner | undefined, download: string): string {
  if (owner !== undefined) chownSync(download, owner.uid, -1);
  chmodSync(download, 0o400);
  chmodSync(dirname(download), 0o711);
  return download;
}

async function unpackVerified(request: UnpackRequest, call: BuiltinCall): Promise<void> {
  const { receipt, file, sha256, strip, owner, force, shared } = request;
  const directory = dirname(receipt);
  const isNew = !existsSync(directory);
  if (isNew) await makeDirectory(directory, { parents: true });
  const tree = Tree.open(directory);
  try {
    const previous = isNew ? receiptOfNewDirectory(strip) : readReceipt(receipt);
    const isMending = previous?.sha256 === sha256 && previous.strip === strip;
    const damage = isMending
      ? findDamage(previous, { directory, shared, uid: owner?.uid, force })
      : undefined;
    const destination = { directory, tree, shared, owner, previous, damage };
    await withStaged(tree.root, { file, name: `${basename(receipt)}.tmp`, strip, owner }, call, (staged) =>
      install(request, staged, destination, call),
    );
  } catch (error) {
    // Without a receipt, the next attempt would not know who made it.
    if (isNew && !existsSync(receipt)) await removePath(directory).catch(() => {});
    throw error;
  } finally {
    tree.close();
  }
}

function receiptOfNewDirectory(strip: number): Receipt {
  const entries = [{ path: ".", stamp: DIRECTORY_STAMP, origin: "made" }] as const;
  return { sha256: null, strip, owner: undefined, sequence: 0, entries };
}

async function install(
  { receipt, sha256, strip, owner }: UnpackRequest,
  staged: StagedArchive,
  destination: Destination,
  call: BuiltinCall,
): Promise<void> {
  const { tree, shared, previous, damage } = destination;
  const isMending = damage !== undefined;
  const placements = planPlacements([rootEntry(staged), ...staged.entries], destination);
  if (owner !== undefined) await requirePermission(owner, placements, tree, call);
  const leftovers = leftoversOf(placements, destination);
  const header = {
    strip,
    owner: owner && { name: owner.name, uid: owner.uid },
    sequence: isMending && previous !== undefined ? previous.sequence : shared.nextSequence(),
  };

  const replaced = placements.filter(({ action, entry }) => action === "write" && entry.origin === "found");
  await call.willReplace(replaced.map(({ entry }) => tree.nameOf(entry.path)));
  // On record before they are written, so that a run that is cut short leaves nothing unaccounted for.
  const planned = [...placements.map(({ entry }) => entry), ...leftovers];
  await writeReceipt(receipt, {
    ...header,
    sha256: isMending ? sha256 : null,
    owner: previous?.owner,
    entries: planned,
  });
  await shared.takeOver(placements.flatMap(({ action, entry }) => (action === "write" ? entry : [])));
  const installer = new Installer(staged.tree, tree, owner, `${basename(receipt)}.new`);
  const written = await installer.install(placements, call.signal);

  // With another `strip`, the same files are now in other places.
  if (previous?.sha256 === sha256 && !isMending) removeEntries(leftovers, tree, shared);
  const remaining = leftovers.filter(({ path }) => statsAt(below(destination.directory, path), lstatSync));
  await writeReceipt(receipt, { sha256, ...header, entries: [...written, ...remaining] });
}

/** The directory itself. It exists by now, so it takes no mode from the archive. */
function rootEntry({ tree }: StagedArchive): StagedEntry {
  return { source: ".", path: ".", stats: tree.root.stats, stamp: DIRECTORY_STAMP, mode: 0 };
}

/** What earlier archives of this declaration left, and this one lacks. */
function leftoversOf(placements: readonly Placement[], { previous }: Destination): ArchiveEntry[] {
  const current = new Set(placements.map(({ entry }) => entry.path));
  return (previous?.entries ?? [])
    .filter(({ path, origin }) => !current.has(path) && origin !== "found")
    .map((entry) => ({ ...entry, leftover: true }));
}
