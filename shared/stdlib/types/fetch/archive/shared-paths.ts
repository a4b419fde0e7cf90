import { lstatSync, readdirSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { ifExists } from "../../../../host/files/errors.ts";
import { type ArchiveEntry, DIRECTORY_STAMP, isLinkEntry, REPLACED_STAMP, statsAt } from "./entry.ts";
import { ancestorsOf, below, type RawPath, rawPath } from "./raw-path.ts";
import {
  isReceiptName,
  listsFiles,
  markUnfinished,
  readReceipt,
  type Receipt,
  writeReceipt,
} from "./receipt.ts";

/** Another archive that may have unpacked the same paths. */
interface OtherArchive {
  /** Of its receipt. */
  readonly path: string;
  readonly receipt: Receipt;
  /** One that has left the policy still has its receipt. */
  readonly isDeclared: boolean;
  /** By absolute path. */
  readonly entries: ReadonlyMap<RawPath, ArchiveEntry>;
}

/** Who else has a say in the paths of an archive. Its methods take paths below the archive's directory. */
export class SharedPaths {
  private readonly receipt: string;
  private readonly directory: string;
  private readonly declaredPaths: ReadonlySet<RawPath>;
  private readonly ignored: ReadonlySet<RawPath>;
  private loaded: readonly OtherArchive[] | undefined;

  constructor(
    receipt: string,
    /** The absolute paths that other declarations manage, with the receipts of other archives. */
    private readonly declared: readonly string[],
    ignore: readonly string[] = [],
  ) {
    this.receipt = normalize(receipt);
    this.directory = dirname(this.receipt);
    this.declaredPaths = new Set(declared.map(rawPath));
    this.ignored = new Set(ignore.map((path) => rawPath(join(`${path}/.`))));
  }

  /** Whether another declaration manages the path, or has removed or replaced a directory above it. */
  isDeclared(path: RawPath): boolean {
    if (this.declaredPaths.has(this.absolute(path))) return true;
    return ancestorsOf(path).some((parent) => {
      const absolute = this.absolute(parent);
      return parent !== "." && this.declaredPaths.has(absolute) && !isRealDirectory(absolute);
    });
  }

  /** Whether an archive with this `sequence` neither checks nor mends the path. */
  isExempt(path: RawPath, sequence: number): boolean {
    if ([path, ...ancestorsOf(path)].some((each) => this.ignored.has(each))) return true;
    return this.isDeclared(path) || this.others.some((other) => this.overrides(other, path, sequence));
  }

  /** Whether another archive still needs what is at the path, which has this stamp. */
  isNeeded(path: RawPath, stamp: string): boolean {
    return this.others.some(({ entries, isDeclared }) => {
      const entry = entries.get(this.absolute(path));
      return entry !== undefined && !entry.leftover && (isDeclared || entry.stamp === stamp);
    });
  }

  isMadeByOther(path: RawPath): boolean {
    return this.madeByOthers(path).length > 0;
  }

  /** Whether the first release has unpacked another archive here. */
  hasUnlistedOther(): boolean {
    return this.others.some(({ path, receipt }) => !listsFiles(receipt) && dirname(path) === this.directory);
  }

  isLinkOfOther(path: RawPath): boolean {
    return this.madeByOthers(path).some(isLinkEntry);
  }

  /** Tells the other archives that these paths are about to be replaced, so that they do not take that for an edit. */
  async takeOver(entries: readonly ArchiveEntry[]): Promise<void> {
    if (this.others.length === 0) return;
    const stamps = new Map(entries.map(({ path, stamp }) => [this.absolute(path), stamp]));
    for (const { path, receipt, isDeclared } of this.others) {
      if (listsFiles(receipt)) await markReplaced(path, receipt, stamps);
      // Which files are that one's is not known. While it is declared, unpacking it again could undo edits.
      else if (!isDeclared && entries.some(({ origin }) => origin === "found"))
        await markUnfinished(path, receipt);
    }
  }

  nextSequence(): number {
    return Math.max(0, ...this.others.map(({ receipt }) => receipt.sequence)) + 1;
  }

  /** A file that two declared archives have belongs to the one that was unpacked last. */
  private overrides(other: OtherArchive, path: RawPath, sequence: number): boolean {
    const entry = other.entries.get(this.absolute(path));
    if (!other.isDeclared || entry === undefined || entry.leftover) return false;
    if (entry.stamp === DIRECTORY_STAMP) return false;
    const theirs = other.receipt.sequence;
    return theirs === sequence ? other.path > this.receipt : theirs > sequence;
  }

  private madeByOthers(path: RawPath): ArchiveEntry[] {
    const entries = this.others.flatMap((other) => other.entries.get(this.absolute(path)) ?? []);
    return entries.filter(({ origin }) => origin !== "found");
  }

  /** Read only when a path is in question, which none is on a converged node with one archive to a directory. */
  private get others(): readonly OtherArchive[] {
    return (this.loaded ??= this.readOthers());
  }

  private readOthers(): OtherArchive[] {
    const beside = (ifExists(() => readdirSync(this.directory)) ?? []).map((name) =>
      join(this.directory, name),
    );
    return [...new Set([...this.declared, ...beside])].flatMap((path) => {
      const receipt = isReceiptName(path) && path !== this.receipt ? readReceipt(path) : undefined;
      if (receipt === undefined) return [];
      const entries = new Map(receipt.entries.map((entry) => [below(dirname(path), entry.path), entry]));
      return { path, receipt, isDeclared: this.declared.includes(path), entries };
    });
  }

  private absolute(path: RawPath): RawPath {
    return below(this.directory, path);
  }
}

/** `stamps` has what is about to be written, by absolute path. */
async function markReplaced(
  path: string,
  receipt: Receipt,
  stamps: ReadonlyMap<RawPath, string>,
): Promise<void> {
  const replaced = new Set<RawPath>();
  for (const entry of receipt.entries) {
    const stamp = stamps.get(below(dirname(path), entry.path));
    // Equal stamps do not make equal files: many archives give all their files one time, in every version.
    const differs = stamp !== undefined && (stamp !== entry.stamp || stamp.startsWith("file "));
    if (differs || replaced.has(dirname(entry.path))) replaced.add(entry.path);
  }
  if (replaced.size === 0) return;
  const entries = receipt.entries.map((entry) =>
    replaced.has(entry.path) ? { ...entry, stamp: REPLACED_STAMP } : entry,
  );
  await writeReceipt(path, { ...receipt, entries });
}

function isRealDirectory(path: RawPath): boolean {
  return statsAt(path, lstatSync)?.isDirectory() ?? false;
}
