import { dirname } from "node:path";
import { Accounts } from "../../../../host/files/accounts.ts";
import type { Hash } from "../../../../protocol/hash.ts";
import { checksumOf } from "../checksum.ts";
import { SharedPaths } from "./shared-paths.ts";
import { findDamage } from "./damage.ts";
import { shortList } from "./raw-path.ts";
import { readReceipt, type Receipt } from "./receipt.ts";

export interface ArchiveSubject {
  readonly receipt: string;
  /** The file that it should have been unpacked from. */
  readonly path: string | undefined;
  /** Without it, the unpacked files are not looked at. */
  readonly declaration: ArchiveDeclaration | undefined;
}

interface ArchiveDeclaration {
  readonly strip: number;
  readonly owner: string | undefined;
  readonly force: boolean;
  readonly ignore: readonly string[];
  readonly declared: readonly string[];
}

interface ArchiveState {
  readonly unpacked: boolean;
  readonly sha256: Hash | null;
  readonly strip?: number;
  readonly differing?: string[];
}

export async function observeArchive(subject: ArchiveSubject): Promise<ArchiveState> {
  const { path, declaration } = subject;
  const receipt = readReceipt(subject.receipt);
  const unpacked = receipt !== undefined && (path === undefined || (await isUnpackedFrom(path, receipt)));
  const state = { unpacked, sha256: receipt?.sha256 ?? null };
  if (declaration === undefined) return state;
  // What the first release unpacked counts as right, so that an upgrade changes no node.
  if (receipt?.strip === undefined) return { ...state, strip: declaration.strip, differing: [] };
  const differing = receipt.sha256 === null ? [] : differingPaths(subject.receipt, receipt, declaration);
  return { ...state, strip: receipt.strip, differing };
}

/** An archive that was deleted after it was unpacked is no reason to start again. */
async function isUnpackedFrom(path: string, { sha256 }: Receipt): Promise<boolean> {
  return sha256 !== null && sha256 === ((await checksumOf(path)) ?? sha256);
}

function differingPaths(path: string, receipt: Receipt, declaration: ArchiveDeclaration): string[] {
  const { owner, force, ignore, declared } = declaration;
  if (ignore.includes(".")) return [];
  const uid = owner === undefined ? undefined : uidOf(owner, receipt);
  const shared = new SharedPaths(path, declared, ignore);
  return shortList([...findDamage(receipt, { directory: dirname(path), shared, uid, force }).keys()]);
}

/** Asking a directory service would cost a process on every run, so its users keep the id that they had. */
function uidOf(owner: string, receipt: Receipt): number {
  const recorded = receipt.owner?.name === owner ? receipt.owner.uid : undefined;
  return new Accounts().users.findLocal(owner)?.id ?? recorded ?? -1;
}
