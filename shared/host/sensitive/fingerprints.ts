import { sha256 } from "../../protocol/hash.ts";

/** How many characters a fingerprint is looked up by. Shorter text has none. */
export const ANCHOR_LENGTH = 8;
/** Enough to skip nearly every position of a text, and too few to tell much of a secret's start. */
const ANCHOR_BITS = 20;
const DIGEST_LENGTH = 16;

/** Recognizes one line of text without holding it. */
export interface Fingerprint {
  readonly anchor: number;
  readonly length: number;
  readonly digest: string;
}

/** A part of a text. */
export interface TextRange {
  readonly start: number;
  readonly end: number;
}

/** The secrets that a host has been given, in a form from which they cannot be read. */
export class Fingerprints {
  readonly all: Fingerprint[] = [];
  readonly #byAnchor = new Map<number, Fingerprint[]>();

  constructor(
    readonly salt: string,
    stored: readonly Fingerprint[],
  ) {
    for (const fingerprint of stored) this.#index(fingerprint);
  }

  /** Whether it is new. */
  add(text: string): boolean {
    if (text.length < ANCHOR_LENGTH || text.includes("\n")) return false;
    const added = { anchor: anchorAt(text, 0), length: text.length, digest: this.digest(text) };
    if (this.#byAnchor.get(added.anchor)?.some(({ digest }) => digest === added.digest)) return false;
    this.#index(added);
    return true;
  }

  /** Where they occur in a text, in order and without overlap. */
  find(text: string): TextRange[] {
    const found: TextRange[] = [];
    if (this.all.length === 0) return found;
    for (let start = 0; start + ANCHOR_LENGTH <= text.length; start++) {
      for (const { length, digest } of this.#byAnchor.get(anchorAt(text, start)) ?? []) {
        if (this.digest(text.slice(start, start + length)) !== digest) continue;
        const last = found.at(-1);
        const overlapped = last !== undefined && last.end > start ? found.pop() : undefined;
        found.push({
          start: overlapped?.start ?? start,
          end: Math.max(overlapped?.end ?? 0, start + length),
        });
      }
    }
    return found;
  }

  /** The first position at which one of them may begin that the text ends in the middle of. */
  unfinishedFrom(text: string): number {
    if (this.all.length === 0) return text.length;
    for (let start = text.lastIndexOf("\n") + 1; start < text.length; start++) {
      if (start + ANCHOR_LENGTH > text.length) return start;
      if (this.#byAnchor.get(anchorAt(text, start))?.some(({ length }) => start + length > text.length))
        return start;
    }
    return text.length;
  }

  digest(text: string): string {
    return sha256(this.salt + text).slice(0, DIGEST_LENGTH);
  }

  #index(fingerprint: Fingerprint): void {
    this.all.push(fingerprint);
    this.#byAnchor.set(fingerprint.anchor, [...(this.#byAnchor.get(fingerprint.anchor) ?? []), fingerprint]);
  }
}

/** FNV-1a. It is stored, so it never changes. */
function anchorAt(text: string, start: number): number {
  let hash = 0x811c9dc5;
  for (let index = start; index < start + ANCHOR_LENGTH; index++)
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> (32 - ANCHOR_BITS);
}
