import { closeSync, constants, fstatSync, lstatSync, openSync, readFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../protocol/errors.ts";

/** Linux's flag for a descriptor that names a file without opening it. Node does not export it. */
const O_PATH = 0o10000000;

/** A file, directory or link that stays the same one whatever is renamed or relinked around it. */
export class Handle {
  readonly stats: Stats;
  private holders = 1;
  private knownMountId: string | undefined;

  private constructor(
    readonly descriptor: number,
    /** Where it was found, with no links in between. For messages, and for programs that need a name. */
    readonly path: string,
  ) {
    this.stats = fstatSync(descriptor);
  }

  static root(): Handle {
    return new Handle(openSync("/", O_PATH), "/");
  }

  /** A path that the kernel resolves through the descriptor, so that no rename or link can redirect it. */
  get pinned(): string {
    return `/proc/self/fd/${this.descriptor}`;
  }

  /** The mount that it was reached through, as /proc/self/mountinfo numbers it. */
  get mountId(): string | undefined {
    return (this.knownMountId ??= /^mnt_id:\s*(\d+)/m.exec(
      readFileSync(`/proc/self/fdinfo/${this.descriptor}`, "utf8"),
    )?.[1]);
  }

  /** The pinned path of an entry of this directory. */
  entry(name: string): string {
    return `${this.pinned}/${name}`;
  }

  /** The same for a name that was listed, and so need not be valid UTF-8. */
  rawEntry(name: Buffer): Buffer {
    return Buffer.concat([Buffer.from(this.entry("")), name]);
  }

  pathOf(name: string): string {
    if (name === "." || name === "..") return join(this.path, name);
    return this.path === "/" ? `/${name}` : `${this.path}/${name}`;
  }

  /** An entry of this directory, if there is one. A link is not followed. */
  child(name: string | Buffer): Handle | undefined {
    const entry = typeof name === "string" ? this.entry(name) : this.rawEntry(name);
    // Looking first is cheaper than the exception that a missing entry would cost.
    if (lstatSync(entry, { throwIfNoEntry: false }) === undefined) return undefined;
    try {
      return new Handle(openSync(entry, O_PATH | constants.O_NOFOLLOW), this.pathOf(name.toString()));
    } catch (error) {
      if (codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  /** The same handle for one more holder, who must close it too. Undefined once the last has closed it. */
  share(): Handle | undefined {
    if (this.holders === 0) return undefined;
    this.holders++;
    return this;
  }

  close(): void {
    if (--this.holders === 0) closeSync(this.descriptor);
  }
}
