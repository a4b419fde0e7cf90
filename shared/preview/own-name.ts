import type { Facts } from "../protocol/snapshot.ts";

interface Name {
  readonly text: string;
  readonly placeholder: string;
}

/** Replaces a node's own name with a placeholder, so that nodes that differ in nothing else compare as equal. */
export class OwnName {
  readonly #names: readonly Name[];

  constructor(node: string, { hostname }: Facts) {
    const names = [{ text: node, placeholder: "${node.name}" }];
    if (typeof hostname === "string" && /^[\w.-]{1,255}$/.test(hostname) && hostname !== node) {
      names.push({ text: hostname, placeholder: "${facts.hostname}" });
    }
    // The longer comes first, since `web-1.example.com` holds `web-1`.
    this.#names = names.sort((a, b) => b.text.length - a.text.length);
  }

  /** Returns the identical value if none of its strings holds the name. */
  without<T>(value: T): T {
    const text = typeof value === "string" ? value : JSON.stringify(value ?? "");
    return this.#names.some((name) => text.includes(name.text)) ? (this.#walk(value) as T) : value;
  }

  #walk(value: unknown): unknown {
    if (typeof value === "string") return this.#replace(value, 0);
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value);
    const members = entries.map(([, member]) => this.#walk(member));
    if (entries.every(([, member], at) => member === members[at])) return value;
    return Array.isArray(value)
      ? members
      : Object.fromEntries(entries.map(([key], at) => [key, members[at]]));
  }

  #replace(text: string, from: number): string {
    const name = this.#names[from];
    if (name === undefined) return text;
    return splitAtWord(text, name.text)
      .map((between) => this.#replace(between, from + 1))
      .join(name.placeholder);
  }
}

/**
 * Splits at whole words only: `web-1` is not in `web-10`. A regular expression would need compiling for
 * every node.
 */
function splitAtWord(text: string, word: string): string[] {
  const pieces: string[] = [];
  let start = 0;
  for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, Math.max(at + 1, start))) {
    if (/[A-Za-z0-9]/.test(text.charAt(at - 1) + text.charAt(at + word.length))) continue;
    pieces.push(text.slice(start, at));
    start = at + word.length;
  }
  return [...pieces, text.slice(start)];
}
