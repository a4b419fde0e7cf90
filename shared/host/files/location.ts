import { chmodSync, mkdirSync, readlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { codeOf, UserError } from "../../protocol/errors.ts";
import { NothingChangedError } from "./errors.ts";
import { Handle } from "./handle.ts";
import { makingIn } from "./kernel-files.ts";

const DEFAULT_DIRECTORY_MODE = 0o755;
const MAX_LINKS = 40;
const SETGID = 0o2000;

export class MissingDirectoryError extends NothingChangedError {}

export interface LocateOptions {
  /** Make the directories on the way that are missing. */
  readonly parents?: boolean | undefined;
  /** Go on to where a link at the path itself leads. */
  readonly follow?: boolean | undefined;
}

/** A name in an open directory, and what was there when it was found. */
export class Location {
  readonly existing: Handle | undefined;

  constructor(
    readonly directory: Handle,
    readonly name: string,
    /** The directories on the way that gained an entry. */
    readonly changedParents: readonly string[] = [],
  ) {
    this.existing = directory.child(name);
  }

  get path(): string {
    return this.directory.pathOf(this.name);
  }

  get pinned(): string {
    return this.directory.entry(this.name);
  }

  close(): void {
    this.existing?.close();
    this.directory.close();
  }
}

/**
 * Walks to a path one component at a time, so that every link is checked. A link that another user could have
 * created is followed only into a directory that this user owns. `open` caches directories for concurrent changes.
 */
export function locate(
  path: string,
  options: LocateOptions = {},
  open = new Map<string, Handle>(),
): Location {
  if (!path.startsWith("/")) throw new UserError(`'${path}' is not an absolute path`);
  return new PathWalker(options.parents ?? false, open).locate(path, options.follow ?? false);
}

/** The user, other than root and the current one, who can replace an entry of a directory. */
export function otherUserInControl(directory: Handle, entry: Handle): number | undefined {
  return [directory.stats.uid, entry.stats.uid].find(isOtherUser);
}

export function isOtherUser(uid: number): boolean {
  return uid !== 0 && uid !== process.geteuid?.();
}

class PathWalker {
  private links = 0;
  private readonly changedParents: string[] = [];

  constructor(
    private readonly parents: boolean,
    private readonly open: Map<string, Handle>,
  ) {}

  locate(path: string, follow: boolean): Location {
    const parent = dirname(path);
    const directory = this.open.get(parent)?.share() ?? this.directory(parent, this.parents);
    this.open.set(parent, directory);
    const location = closingOnError(
      directory,
      () => new Location(directory, basename(path) || ".", this.changedParents),
    );
    const link = location.existing;
    if (!follow || !link?.stats.isSymbolicLink()) return location;
    try {
      const destination = this.locate(this.targetOf(directory, link), true);
      closingOnError(destination, () => requireTrust(directory, link, destination.directory));
      return destination;
    } finally {
      location.close();
    }
  }

  private directory(path: string, create: boolean): Handle {
    let current = Handle.root();
    for (const name of path.split("/")) {
      if (name === "") continue;
      const parent = current;
      try {
        current = this.enter(parent, name, create);
      } finally {
        parent.close();
      }
    }
    return current;
  }

  private enter(parent: Handle, name: string, create: boolean): Handle {
    const entry = parent.child(name) ?? (create ? this.make(parent, name) : undefined);
    if (entry === undefined)
      throw new MissingDirectoryError(`the directory ${parent.pathOf(name)} does not exist`);
    if (entry.stats.isDirectory()) return entry;
    try {
      if (!entry.stats.isSymbolicLink()) throw new MissingDirectoryError(`${entry.path} is not a directory`);
      const destination = this.directory(this.targetOf(parent, entry), false);
      closingOnError(destination, () => requireTrust(parent, entry, destination));
      return destination;
    } finally {
      entry.close();
    }
  }

  private make(parent: Handle, name: string): Handle | undefined {
    try {
      makingIn(parent, name, () => mkdirSync(parent.entry(name), DEFAULT_DIRECTORY_MODE));
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      return parent.child(name);
    }
    this.changedParents.push(parent.path);
    const made = parent.child(name);
    if (made?.stats.isDirectory()) chmodSync(made.pinned, defaultDirectoryMode(made));
    return made;
  }

  private targetOf(directory: Handle, link: Handle): string {
    if (++this.links > MAX_LINKS) throw new NothingChangedError(`${link.path} is part of a loop of links`);
    const target = readlinkSync(directory.entry(basename(link.path)));
    // Not normalized: `..` after a link leads to the parent of that link's destination.
    return target.startsWith("/") ? target : `${directory.path}/${target}`;
  }
}

/** The mode of a new directory: the same under any umask, with the setgid bit that it inherited. */
export function defaultDirectoryMode(made: Handle): number {
  return DEFAULT_DIRECTORY_MODE | (made.stats.mode & SETGID);
}

function requireTrust(directory: Handle, link: Handle, destination: Handle): void {
  const otherUser = [directory.stats.uid, link.stats.uid].find(
    (uid) => isOtherUser(uid) && uid !== destination.stats.uid,
  );
  if (otherUser === undefined) return;
  throw new NothingChangedError(
    `refusing to follow the link ${link.path}: user ${otherUser} controls it, and it leads to ${destination.path}, which that user does not own`,
  );
}

function closingOnError<T>(resource: { close(): void }, action: () => T): T {
  try {
    return action();
  } catch (error) {
    resource.close();
    throw error;
  }
}
