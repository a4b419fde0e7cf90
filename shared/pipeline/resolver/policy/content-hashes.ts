import { type Hash, sha256 } from "../../../protocol/hash.ts";

/** Content longer than this travels by hash. */
export const INLINE_LENGTH = 4096;

/** Hashes large content once, although both a guard and a step need it. */
export class ContentHashes {
  readonly #texts = new Map<string, Hash>();
  readonly #files: WeakMap<Uint8Array, Hash>;

  /** `files` outlives the evaluation, as the policy's files do. */
  constructor(files: WeakMap<Uint8Array, Hash>) {
    this.#files = files;
  }

  of(content: string | Uint8Array): Hash {
    if (typeof content === "string" && content.length <= INLINE_LENGTH) return sha256(content);
    const known = typeof content === "string" ? this.#texts.get(content) : this.#files.get(content);
    if (known !== undefined) return known;
    const hash = sha256(content);
    if (typeof content === "string") this.#texts.set(content, hash);
    else this.#files.set(content, hash);
    return hash;
  }
}
