import { readdirSync, rmdirSync, unlinkSync } from "node:fs";
import { basename, dirname, normalize } from "node:path";
import type { BuiltinCall } from "../../../../host/executor/builtin-call.ts";
import { explained, NothingChangedError } from "../../../../host/files/errors.ts";
import { removePath } from "../../../../host/files/remove.ts";
import { codeOf } from "../../../../protocol/errors.ts";
import type { BuiltinState } from "../../../descriptors/builtin.ts";
import { SharedPaths } from "./shared-paths.ts";
import { type ArchiveEntry, DIRECTORY_STAMP, stampOf } from "./entry.ts";
import { type RawPath, rawPath, shortList } from "./raw-path.ts";
import { isReceiptName, listsFiles, madeDirectory, readReceipt, type Receipt } from "./receipt.ts";
import { Tree } from "./tree.ts";

/** A directory that has something in it, or is a mount point, stays. */
const IN_USE = ["ENOTEMPTY", "EBUSY"];

interface RemoveArguments {
  readonly receipt: string;
  /** The paths that other declarations manage. */
  readonly rest: readonly string[];
}

export async function removeUnpacked(args: RemoveArguments, call: BuiltinCall): Promise<BuiltinState> {
  const path = normalize(args.receipt);
  const receipt = readReceipt(path);
  if (receipt === undefined) return "unchanged";
  const tree = Tree.open(dirname(path));
  try {
    if (listsFiles(receipt)) await removeListed(path, receipt, tree, new SharedPaths(path, args.rest), call);
    else await removeUnlisted(path, receipt, tree);
  } finally {
    tree.close();
  }
  return "changed";
}

async function removeListed(
  path: string,
  receipt: Receipt,
  tree: Tree,
  shared: SharedPaths,
  call: BuiltinCall,
): Promise<void> {
  const directory = dirname(path);
  await removePath(`${path}.tmp`, { force: true });
  const kept = removeEntries(receipt.entries, tree, shared);
  if (kept.length > 0) call.print(`left, as changed or there before: ${shortList(kept).join(", ")}\n`);
  await removePath(path);
  if (!madeDirectory(receipt) || shared.isDeclared(".")) return;
  const rest = readdirSync(tree.root.pinned, "buffer").map(rawPath);
  if (rest.length > 0) call.print(`${directory} stays, with ${shortList(rest).join(", ")}\n`);
  else if (tree.root.path === directory) await removePath(directory);
}

/** The first release recorded only whether it had made the directory, so all of that goes or nothing does. */
async function removeUnlisted(path: string, receipt: Receipt, tree: Tree): Promise<void> {
  const directory = dirname(path);
  const refuse = (reason: string): Error =>
    new NothingChangedError(
      `${directory} ${reason}, so it stays; remove the archive's files, and ${path}, with 'file'`,
    );
  if (!madeDirectory(receipt)) throw refuse("was there before the archive");
  for (const inside of tree.walk("."))
    if (isReceiptName(inside) && inside !== basename(path)) throw refuse("holds another archive too");
  await removePath(directory, { force: true });
}

/**
 * Removes the entries that nothing else needs, and the directories that are then empty. Gives the files that stay
 * because they were there before the archive or have been changed since.
 */
export function removeEntries(entries: readonly ArchiveEntry[], tree: Tree, shared: SharedPaths): RawPath[] {
  const kept: RawPath[] = [];
  const deepestFirst = entries.toSorted((a, b) => (a.path < b.path ? 1 : -1));
  for (const { path, stamp, formerStamp, origin } of deepestFirst) {
    const found = path === "." ? undefined : tree.find(path);
    if (found === undefined) continue;
    const current = stampOf(found.pinned, found.stats);
    if (shared.isDeclared(path) || shared.isNeeded(path, current)) continue;
    try {
      if (origin !== "found" && (current === stamp || current === formerStamp))
        (current === DIRECTORY_STAMP ? rmdirSync : unlinkSync)(found.pinned);
      else if (stamp !== DIRECTORY_STAMP) kept.unshift(path);
    } catch (error) {
      if (!IN_USE.includes(codeOf(error) ?? "")) throw explained(error, `remove ${tree.nameOf(path)}`);
    }
  }
  return kept;
}
