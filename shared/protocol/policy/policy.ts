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
