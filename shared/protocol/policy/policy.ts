/** Contents by path. Paths are relative to the root and use `/`. */
export type Files = ReadonlyMap<string, Uint8Array>;

export interface Policy {
  readonly files: Files;
  /**
   * The standard library's manifests. A revision keeps the ones it was pushed with, so that upgrading
   * Mosa changes no node and an old run replays exactly.
   */
  readonly library: Files;
}

/** The file of a library that holds the number of its edition. shared/pipeline/edition.ts says what that decides. */
export const EDITION_FILE = "stdlib/edition";
