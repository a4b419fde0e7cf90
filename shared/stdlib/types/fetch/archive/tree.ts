import { lstatSync, readdirSync, type Stats } from "node:fs";
import { posix } from "node:path";
import type { Handle } from "../../../../host/files/handle.ts";
import { locate, MissingDirectoryError } from "../../../../host/files/location.ts";
import { bytesOf, type RawPath, rawPath, textOf } from "./raw-path.ts";

/** What is at a path of a tree. `pinned` is good until the tree is asked about another directory. */
export interface TreeEntry {
  readonly pinned: Buffer;
  readonly stats: Stats;
}

/** The paths below a directory, reached so that another user who can write there cannot redirect them. */
export class Tree {
  private last: { readonly path: RawPath; readonly handle: Handle } | undefined;

  /** It closes `root`. With `followsLinks`, a link to a directory is entered, as far as `locate` allows. */
  constructor(
    readonly root: Handle,
    private readonly followsLinks: boolean,
  ) {}

  static open(directory: string): Tree {
    return new Tree(openDirectory(directory), true);
  }

  /** The handle stays the tree's, and is good until the tree is asked about another directory. */
  directory(path: RawPath): Handle {
    if (path === ".") return this.root;
    if (this.last?.path !== path) {
      const handle = this.enter(this.directory(posix.dirname(path)), posix.basename(path));
      this.last?.handle.close();
      this.last = { path, handle };
    }
    return this.last.handle;
  }

  /** The pinned form of a path whose directory exists. */
  pin(path: RawPath): Buffer {
    if (this.last?.path === path) this.forget();
    return this.directory(posix.dirname(path)).rawEntry(bytesOf(posix.basename(path)));
  }

  /** A link at the path itself is not followed. */
  find(path: RawPath): TreeEntry | undefined {
    try {
      const pinned = this.pin(path);
      const stats = lstatSync(pinned, { throwIfNoEntry: false });
      return stats && { pinned, stats };
    } catch (error) {
      if (error instanceof MissingDirectoryError) return undefined;
      throw error;
    }
  }

  /** Opens a path, without following a link there. The caller closes it. */
  open(path: RawPath): Handle | undefined {
    return this.directory(posix.dirname(path)).child(bytesOf(posix.basename(path)));
  }

  /** All that is below a directory, each directory before its contents. No link is entered. */
  *walk(directory: RawPath): Generator<RawPath> {
    const entries = readdirSync(this.directory(directory).pinned, {
      withFileTypes: true,
      encoding: "buffer",
    });
    for (const entry of entries.sort((a, b) => a.name.compare(b.name))) {
      const path = posix.join(directory, rawPath(entry.name));
      yield path;
      if (entry.isDirectory()) yield* this.walk(path);
    }
  }

  /** For messages. */
  nameOf(path: RawPath): string {
    return posix.join(this.root.path, textOf(path));
  }

  close(): void {
    this.forget();
    this.root.close();
  }

  private forget(): void {
    this.last?.handle.close();
    this.last = undefined;
  }

  private enter(parent: Handle, name: RawPath): Handle {
    const child = parent.child(bytesOf(name));
    if (child?.stats.isDirectory()) return child;
    child?.close();
    if (this.followsLinks && child?.stats.isSymbolicLink()) return openDirectory(child.path);
    throw new MissingDirectoryError(`${parent.pathOf(textOf(name))} is not a directory`);
  }
}

function openDirectory(path: string): Handle {
  const { directory, existing } = locate(`${path}/.`);
  existing?.close();
  return directory;
}
