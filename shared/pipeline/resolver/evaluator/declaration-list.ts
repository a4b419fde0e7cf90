import type { Declaration } from "../declaration.ts";
import type { TypeIdentity } from "../values/value.ts";
import type { Registry } from "./registry.ts";

/** Declarations in source order, a define's contents just before it, even when they are expanded last. */
export class DeclarationList {
  declarations: Declaration[] = [];
  #postponed: { readonly position: number; readonly expand: () => void }[] | undefined = [];
  /** How many declarations there were before the postponed ones were expanded. */
  #settled = 0;
  readonly #sortedNames = new Map<string, readonly string[]>();

  add(declaration: Declaration): void {
    this.declarations.push(declaration);
  }

  postpone(expand: () => void): void {
    if (this.#postponed === undefined) expand();
    else this.#postponed.push({ position: this.declarations.length, expand });
  }

  expandPostponed(registry: Registry): void {
    const { declarations } = this;
    const postponed = this.#postponed ?? [];
    this.#postponed = undefined;
    this.#settled = registry.all.length;
    if (postponed.length === 0) return;
    this.declarations = [];
    let copied = 0;
    for (const { position, expand } of [...postponed, { position: declarations.length, expand: undefined }]) {
      for (const declaration of declarations.slice(copied, position)) this.add(declaration);
      copied = position;
      expand?.();
    }
  }

  /** What `declared()` gives: the same for every postponed define, whichever is expanded first. */
  namesOf(type: TypeIdentity, prefix: string, registry: Registry): readonly string[] {
    const names =
      this.#sortedNames.get(type.key) ??
      [...registry.named(type)].flatMap(([name, { id }]) => (id < this.#settled ? [name] : [])).sort();
    this.#sortedNames.set(type.key, names);
    const start = firstWhere(names, (name) => name >= prefix);
    return names.slice(
      start,
      firstWhere(names, (name) => name >= prefix && !name.startsWith(prefix)),
    );
  }
}

/** A binary search, for a test that holds from some index on. */
function firstWhere(names: readonly string[], test: (name: string) => boolean): number {
  let low = 0;
  let high = names.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(names[middle] ?? "")) high = middle;
    else low = middle + 1;
  }
  return low;
}
