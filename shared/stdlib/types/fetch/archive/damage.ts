import { lstatSync } from "node:fs";
import { type ArchiveEntry, DIRECTORY_STAMP, isIntact, REPLACED_STAMP, statsAt } from "./entry.ts";
import { below, type RawPath } from "./raw-path.ts";
import type { Receipt } from "./receipt.ts";
import type { SharedPaths } from "./shared-paths.ts";

/** `content` is mended by unpacking the path again, and `owner` by handing it over as it is. */
export type Damage = "content" | "owner";

export interface DamageCheck {
  readonly directory: string;
  readonly shared: SharedPaths;
  /** The declared owner's, if there is one. */
  readonly uid: number | undefined;
  /** Single files that were edited or deleted count too. */
  readonly force: boolean;
}

type Judge = (entry: ArchiveEntry) => Damage | undefined;

/** The paths of a complete unpacking that need mending. No file is read. */
export function findDamage(receipt: Receipt, check: DamageCheck): Map<RawPath, Damage> {
  const { directory, shared, uid, force } = check;
  const isChecked = ({ path }: ArchiveEntry): boolean => !shared.isExempt(path, receipt.sequence);
  const judge: Judge = force
    ? (entry) => (isIntact(entry, below(directory, entry.path), uid) ? undefined : "content")
    : judgeAsWhole(receipt, check, isChecked);
  const damaged = new Map<RawPath, Damage>();
  for (const entry of receipt.entries) {
    if (entry.leftover) continue;
    const isPending = entry.stamp === REPLACED_STAMP || entry.formerStamp !== undefined;
    const damage = isPending ? "content" : judge(entry);
    if (damage !== undefined && isChecked(entry)) damaged.set(entry.path, damage);
  }
  return damaged;
}

/**
 * A change to single files may be the work of the application or of an exec, so only what befell all of them counts. On
 * a converged node, the first file settles that.
 */
function judgeAsWhole(
  { entries, owner }: Receipt,
  { directory, uid }: DamageCheck,
  isChecked: (entry: ArchiveEntry) => boolean,
): Judge {
  const uidAt = ({ path }: ArchiveEntry): number | undefined =>
    statsAt(below(directory, path), lstatSync)?.uid;
  const files = entries.filter(({ stamp, leftover }) => !leftover && stamp !== DIRECTORY_STAMP);
  const isLost = !files.some((file) => uidAt(file) !== undefined && isChecked(file));
  const hasOtherOwner =
    uid !== undefined &&
    (uid !== owner?.uid || !files.some((file) => uidAt(file) === uid && isChecked(file)));
  if (!isLost && !hasOtherOwner) return () => undefined;
  return (entry) => {
    const current = uidAt(entry);
    if (current === undefined) return isLost ? "content" : undefined;
    const path = below(directory, entry.path);
    if (!hasOtherOwner || current === uid) return undefined;
    if (!isIntact(entry, path, undefined)) return "owner";
    return isIntact(entry, path, uid) ? undefined : "content";
  };
}
