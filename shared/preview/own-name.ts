import type { Facts } from "../protocol/snapshot.ts";

/** Takes a node's own name out of texts, so that nodes that differ in nothing else can be compared. */
export class OwnName {
  /** The longer name comes first, since `web-1.example.com` holds `web-1`. */
  readonly #names: readonly (readonly [name: string, placeholder: string])[];

  constructor(node: string, { hostname }: Facts) {
    const names: [string, string][] = [[node, "${node.name}"]];
    if (typeof hostname === "string" && /^[\w.-]+$/.test(hostname) && hostname !== node) {
      names.push([hostname, "${facts.hostname}"]);
    }
    this.#names = names.sort(([a], [b]) => b.length - a.length);
  }

  /** Gives the very same value if none of its strings holds the name. */
  without<T>(value: T): T {
    if (typeof value === "string") return this.#replace(value, 0) as T;
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value as Record<string, unknown>);
    const members = entries.map(([, member]) => this.without(member));
    if (entries.every(([, member], at) => member === members[at])) return value;
    return (
      Array.isArray(value) ? members : Object.fromEntries(entries.map(([key], at) => [key, members[at]]))
    ) as T;
  }

  /** Whole words only: `web-1` is not in `web-10`. */
  #replace(text: string, from: number): string {
    const [name, placeholder] = this.#names[from] ?? [];
    if (name === undefined) return text;
    if (!text.includes(name)) return this.#replace(text, from + 1);
    const word = new RegExp(`(?<![A-Za-z0-9])${name.replaceAll(".", "\\.")}(?![A-Za-z0-9])`);
    return text
      .split(word)
      .map((between) => this.#replace(between, from + 1))
      .join(placeholder);
  }
}
