import { closeSync, fstatSync, mkdirSync, openSync, renameSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import type { Handle } from "./handle.ts";
import { locate, type LocateOptions, type Location } from "./location.ts";
import { TemporaryPath } from "./temporary-path.ts";

/** systemd checks a unit against its name: a mount's path, a socket's service. */
const SYSTEMD_UNIT = /\.(service|socket|mount|automount|swap|timer|path|target|slice)$/;
/** The end of a name. In any script, it leaves room for a prefix. */
const NAME_ENDING = /.{1,50}$/su;

/** A file's new content, under a temporary name until it takes the file's place. */
export class Candidate {
  /** What has to be removed at the end. */
  private readonly temporaries = new Set<TemporaryPath>();
  private enclosure: Handle | undefined;
  private pinned = "";

  constructor(private readonly location: Location) {}

  /** Makes it, empty and closed to others, and calls `fill` with its descriptor. */
  async create(fill: (descriptor: number) => Promise<void>): Promise<void> {
    const temporary = this.temporary();
    this.pinned = temporary.pinned;
    await filling(temporary.create(openNew), fill);
  }

  /** The same in a directory of its own, so that nobody else can open it, whatever mode `fill` gives it on the way. */
  async createEnclosed(fill: (descriptor: number) => Promise<void>): Promise<void> {
    const { directory, name } = this.location;
    const temporary = this.temporary();
    temporary.create((pinned) => mkdirSync(pinned, 0o700));
    const enclosure = (this.enclosure = directory.child(temporary.name));
    const replaced = (): UserError => new UserError(`${temporary.path} was replaced while it was being made`);
    if (!enclosure?.stats.isDirectory()) throw replaced();
    this.pinned = enclosure.entry(name);
    await filling(openNew(this.pinned), (descriptor) => {
      // Some file systems do not give a new file to the user who makes it.
      if (fstatSync(descriptor).uid !== enclosure.stats.uid) throw replaced();
      return fill(descriptor);
    });
  }

  /**
   * Gives a path at which a validator can read it. That ends as the file's name does, since programs tell a format by
   * that, and lies beside the file, since they look for included files there. An enclosed unit keeps its whole name.
   */
  pathForValidator(): string {
    const { name } = this.location;
    if (this.enclosure && SYSTEMD_UNIT.test(name)) return this.enclosure.pathOf(name);
    const beside = this.temporary(endingOf(name));
    renameSync(this.pinned, beside.pinned);
    this.pinned = beside.pinned;
    return beside.path;
  }

  moveIntoPlace(): void {
    renameSync(this.pinned, this.location.pinned);
    if (this.enclosure === undefined) this.temporaries.clear();
  }

  close(): void {
    this.enclosure?.close();
    for (const temporary of this.temporaries) temporary.remove();
  }

  private temporary(ending?: string): TemporaryPath {
    const temporary = new TemporaryPath(this.location, ending);
    this.temporaries.add(temporary);
    return temporary;
  }
}

/** Removes the candidates for a path that a crash has left. Otherwise only its next write would. */
export function removeCandidates(path: string, options: LocateOptions): void {
  const location = locate(path, options);
  try {
    for (const ending of [undefined, endingOf(location.name)]) new TemporaryPath(location, ending).remove();
  } finally {
    location.close();
  }
}

function endingOf(name: string): string {
  return `-${NAME_ENDING.exec(name)?.[0]}`;
}

function openNew(path: string): number {
  return openSync(path, "wx", 0o600);
}

async function filling(descriptor: number, fill: (descriptor: number) => Promise<void>): Promise<void> {
  try {
    await fill(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
