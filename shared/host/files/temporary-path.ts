import { rmSync } from "node:fs";
import { codeOf } from "../../protocol/errors.ts";
import { sha256 } from "../../protocol/hash.ts";
import type { Location } from "./location.ts";

/**
 * A temporary name beside a path. It is hidden, so that globs such as `conf.d/*` skip it, and the same
 * every time, so that the next write removes what a crash left.
 */
export class TemporaryPath {
  readonly name: string;
  readonly path: string;
  readonly pinned: string;

  constructor({ directory, name }: Location) {
    this.name = `.mosa-${sha256(name).slice(0, 16)}.tmp`;
    this.path = directory.pathOf(this.name);
    this.pinned = directory.entry(this.name);
  }

  /** `make` must fail, as an exclusive create does, if the name is taken. */
  create<T>(make: (pinned: string) => T): T {
    try {
      return make(this.pinned);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      this.remove();
      return make(this.pinned);
    }
  }

  remove(): void {
    rmSync(this.pinned, { force: true });
  }
}
