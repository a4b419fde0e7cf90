import { lstatSync, readdirSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { ifExists } from "../../../../host/files/errors.ts";
import { type ArchiveEntry, DIRECTORY_STAMP, isLinkEntry, REPLACED_STAMP, statsAt } from "./entry.ts";
import { ancestorsOf, below, type RawPath, rawPath } from "./raw-path.ts";
import { isReceiptName, readReceipt, type Receipt, writeReceipt } from "./receipt.ts";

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

  isLinkOfOther(path: RawPath): boolean {
    return this.madeByOthers(path).some(isLinkEntry);
  }

  /**
   * Tells the other archives that these files of theirs are about to be replaced, where their stamps would not show it:
   * many archives give all their files one time, in every version.
   */
  async takeOver(entries: readonly ArchiveEntry[]): Promise<void> {
    for (const other of this.others) {
      const lookAlikes = new Set(
        entries.flatMap(({ path, stamp }) => {
          const theirs = other.entries.get(this.absolute(path));
          return theirs?.stamp === stamp && stamp.startsWith("file ") ? [theirs] : [];
        }),
      );
      if (lookAlikes.size === 0) continue;
      const marked = other.receipt.entries.map((entry) =>
        lookAlikes.has(entry) ? { ...entry, stamp: REPLACED_STAMP } : entry,
      );
      await writeReceipt(other.path, { ...other.receipt, entries: marked });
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

function isRealDirectory(path: RawPath): boolean {
  return statsAt(path, lstatSync)?.isDirectory() ?? false;
}
