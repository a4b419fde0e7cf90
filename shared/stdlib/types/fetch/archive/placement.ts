import { posix } from "node:path";
import { NothingChangedError } from "../../../../host/files/errors.ts";
import type { Damage } from "./damage.ts";
import type { SharedPaths } from "./shared-paths.ts";
import { type ArchiveEntry, DIRECTORY_STAMP, isLinkEntry, leadsToDirectory, stampOf } from "./entry.ts";
import { below, type RawPath } from "./raw-path.ts";
import { listsFiles, type Receipt } from "./receipt.ts";
import type { ArchiveOwner, StagedEntry } from "./staging.ts";
import type { Tree, TreeEntry } from "./tree.ts";

/** What to do with one entry of an archive. */
export interface Placement {
  readonly staged: StagedEntry;
  /** `adopt` gives what is there to the declared owner. */
  readonly action: "skip" | "adopt" | "write";
  /** What the receipt says of it, if it is skipped or until it is written. */
  readonly entry: ArchiveEntry;
}

/** The directory that an archive goes into. */
export interface Destination {
  readonly directory: string;
  readonly tree: Tree;
  readonly shared: SharedPaths;
  readonly owner: ArchiveOwner | undefined;
  readonly previous: Receipt | undefined;
  /** If the same archive is there already, only these of its paths are touched. */
  readonly damage: ReadonlyMap<RawPath, Damage> | undefined;
}

/** Decides on every entry before any is written, and throws if one would destroy what is no archive's. */
export function planPlacements(entries: readonly StagedEntry[], destination: Destination): Placement[] {
  const planner = new PlacementPlanner(destination);
  return entries.map((staged) => planner.place(staged));
}

class PlacementPlanner {
  private readonly recorded: ReadonlyMap<RawPath, ArchiveEntry>;
  /** Whatever is below these paths now will be gone. */
  private readonly newDirectories = new Set<RawPath>();
  /** The first release unpacked here, so any path may be its work. */
  private readonly isUnlisted: boolean;

  constructor(private readonly destination: Destination) {
    const { previous } = destination;
    this.recorded = new Map(previous?.entries.map((entry) => [entry.path, entry]));
    this.isUnlisted = previous !== undefined && !listsFiles(previous);
  }

  place(staged: StagedEntry): Placement {
    const { path, stamp, stats } = staged;
    const recorded = this.recorded.get(path);
    const { damage } = this.destination;
    if (recorded !== undefined && damage !== undefined && damage.get(path) !== "content")
      return { staged, action: damage.has(path) ? "adopt" : "skip", entry: recorded };
    const existing = this.newDirectories.has(posix.dirname(path))
      ? undefined
      : this.destination.tree.find(path);
    const action = stats.isDirectory()
      ? this.directoryAction(path, existing)
      : this.fileAction(staged, existing);
    if (action === "write" && stats.isDirectory()) this.newDirectories.add(path);
    const formerStamp = action === "write" ? (recorded?.formerStamp ?? recorded?.stamp) : undefined;
    return { staged, action, entry: { path, stamp, formerStamp, origin: this.originOf(staged, existing) } };
  }

  private directoryAction(path: RawPath, existing: TreeEntry | undefined): Placement["action"] {
    if (existing === undefined) return "write";
    const { directory, tree, shared, owner } = this.destination;
    const { stats } = existing;
    if (stats.isDirectory()) {
      const hasOwner = (owner?.uid ?? stats.uid) === stats.uid;
      return !hasOwner && this.originOnRecord(path) === "made" && !shared.isDeclared(path) ? "adopt" : "skip";
    }
    const recorded = this.recorded.get(path);
    const isOwnLink = recorded !== undefined && recorded.origin === "made" && isLinkEntry(recorded);
    if (stats.isSymbolicLink() && !isOwnLink && leadsToDirectory(below(directory, path))) {
      const target = tree.directory(path).path;
      if (shared.isLinkOfOther(path) && posix.relative(tree.root.path, target).split("/")[0] === "..")
        throw this.refusal(path, `is another archive's link to ${target}`, "a directory");
      return "skip";
    }
    // A link in the place of its own directory leads to a disk that is not mounted, perhaps.
    const isMoved = stats.isSymbolicLink() && recorded?.stamp === DIRECTORY_STAMP;
    if (this.isFromArchive(path) && !isMoved) return "write";
    throw this.refusal(path, "is not a directory", "one");
  }

  private fileAction({ path, stamp, stats }: StagedEntry, existing: TreeEntry | undefined): "write" {
    if (existing === undefined || existing.stats.isFile()) return "write";
    const { directory, tree, shared } = this.destination;
    const kind = stats.isSymbolicLink() ? "a link" : "a file";
    if (existing.stats.isDirectory()) {
      for (const inside of tree.walk(path))
        if (this.isUnlisted || !this.isFromArchive(inside))
          throw this.refusal(path, "is a directory with files in it", kind);
    } else if (stampOf(existing.pinned, existing.stats) !== stamp && !this.isFromArchive(path)) {
      if (!existing.stats.isSymbolicLink()) throw this.refusal(path, "is a device, a socket or a FIFO", kind);
      const mayBeEarlierLink = stats.isSymbolicLink() && (this.isUnlisted || shared.hasUnlistedOther());
      if (leadsToDirectory(below(directory, path)) && !mayBeEarlierLink)
        throw this.refusal(path, "is a link to a directory", stats.isSymbolicLink() ? "another link" : kind);
    }
    return "write";
  }

  private originOf(
    { path, stamp, stats }: StagedEntry,
    existing: TreeEntry | undefined,
  ): ArchiveEntry["origin"] {
    if (existing === undefined) return "made";
    const recorded = this.originOnRecord(path);
    if (recorded !== undefined) return recorded;
    if (this.destination.shared.isMadeByOther(path)) return "shared";
    // It was unpacked by hand, or its receipt was lost.
    return stats.isFile() && stampOf(this.destination.tree.pin(path), existing.stats) === stamp
      ? "made"
      : "found";
  }

  private originOnRecord(path: RawPath): ArchiveEntry["origin"] | undefined {
    return this.recorded.get(this.isUnlisted ? "." : path)?.origin;
  }

  private isFromArchive(path: RawPath): boolean {
    return (this.originOnRecord(path) ?? "found") !== "found" || this.destination.shared.isMadeByOther(path);
  }

  private refusal(path: RawPath, what: string, wanted: string): Error {
    const name = this.destination.tree.nameOf(path);
    return new NothingChangedError(
      `${name} ${what}, and the archive has ${wanted} there; move it away first`,
    );
  }
}
