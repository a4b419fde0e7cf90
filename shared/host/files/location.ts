import { chmodSync, mkdirSync, readlinkSync } from "node:fs";
import { basename, dirname } from "node:path";
import { codeOf, UserError } from "../../protocol/errors.ts";
import { NothingChangedError } from "./errors.ts";
import { Handle } from "./handle.ts";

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

/** A name in a pinned directory, and what was there when it was found. */
export class Location {
  readonly existing: Handle | undefined;

  constructor(
    readonly directory: Handle,
    readonly name: string,
    /** The directories on the way that gained an entry. */
    readonly extended: readonly string[] = [],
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
 * Walks to a path one component at a time, so that no link is followed unseen. A link that another user
 * could have planted is followed only into a directory of that user's own. `open` lets changes that are under
 * way at the same time walk to a directory once.
 */
export function locate(
  path: string,
  options: LocateOptions = {},
  open = new Map<string, Handle>(),
): Location {
  if (!path.startsWith("/")) throw new UserError(`'${path}' is not an absolute path`);
  return new Walk(options.parents ?? false, open).locate(path, options.follow ?? false);
}

/** The user, other than root and ourselves, who decides what an entry of a directory is. */
export function controllerOf(directory: Handle, entry: Handle): number | undefined {
  return [directory.stats.uid, entry.stats.uid].find(isStranger);
}

export function isStranger(uid: number): boolean {
  return uid !== 0 && uid !== process.geteuid?.();
}

class Walk {
  private links = 0;
  private readonly extended: string[] = [];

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
      () => new Location(directory, basename(path) || ".", this.extended),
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
      mkdirSync(parent.entry(name), DEFAULT_DIRECTORY_MODE);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      return parent.child(name);
    }
    this.extended.push(parent.path);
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

/** The same under any umask, with the setgid bit that a new directory inherited. */
export function defaultDirectoryMode(made: Handle): number {
  return DEFAULT_DIRECTORY_MODE | (made.stats.mode & SETGID);
}

function requireTrust(directory: Handle, link: Handle, destination: Handle): void {
  const intruder = [directory.stats.uid, link.stats.uid].find(
    (uid) => isStranger(uid) && uid !== destination.stats.uid,
  );
  if (intruder === undefined) return;
  throw new NothingChangedError(
    `refusing to follow the link ${link.path}: user ${intruder} controls it, and it leads to ${destination.path}, which that user does not own`,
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
