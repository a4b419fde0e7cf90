import { rmdirSync, rmSync } from "node:fs";
import { codeOf } from "../../protocol/errors.ts";
import { sha256 } from "../../protocol/hash.ts";
import { makingIn } from "./kernel-files.ts";
import type { Location } from "./location.ts";

/**
 * A temporary name beside a path. It is hidden, so that globs such as `conf.d/*` skip it, and the same
 * every time, so that the next write removes what a crash left.
 */
export class TemporaryPath {
  readonly name: string;
  readonly path: string;
  readonly pinned: string;

  constructor(
    private readonly beside: Location,
    ending = ".tmp",
  ) {
    this.name = `.mosa-${sha256(beside.name).slice(0, 16)}${ending}`;
    this.path = beside.directory.pathOf(this.name);
    this.pinned = beside.directory.entry(this.name);
  }

  /** `make` must fail, as an exclusive create does, if the name is taken. */
  create<T>(make: (pinned: string) => T): T {
    return makingIn(this.beside.directory, this.beside.name, () => {
      try {
        return make(this.pinned);
      } catch (error) {
        if (codeOf(error) !== "EEXIST") throw error;
        this.remove();
        return make(this.pinned);
      }
    });
  }

  /** It may be a directory, which holds at most a file of the path's own name. */
  remove(): void {
    const found = this.beside.directory.child(this.name);
    if (found === undefined) return;
    try {
      if (!found.stats.isDirectory()) return rmSync(this.pinned, { force: true });
      rmSync(found.entry(this.beside.name), { force: true });
      rmdirSync(this.pinned);
    } finally {
      found.close();
    }
  }
}
