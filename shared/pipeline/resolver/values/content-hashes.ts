import { type Hash, sha256 } from "../../../protocol/hash.ts";

/** Hashes each of a policy's files once, however many nodes and steps use it. */
export class ContentHashes {
  readonly #files = new WeakMap<Uint8Array, Hash>();

  of(content: string | Uint8Array): Hash {
    if (typeof content === "string") return sha256(content);
    const hash = this.#files.get(content) ?? sha256(content);
    this.#files.set(content, hash);
    return hash;
  }
}
