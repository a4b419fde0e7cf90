import { nameOfThing, type Thing, type ThingState } from "../../protocol/ledger.ts";
import { thingKindOf } from "../../stdlib/things/kinds.ts";
import type { PruningBudget } from "./budget.ts";
import type { DroppedEntry } from "./comparison.ts";

/** What some removals may change. An observation of any of it says nothing of the time after them. */
export class Overlap {
  readonly #touched = new Set<Thing>();
  readonly #replaced = new Set<Thing>();
  readonly #aliases = new Set<string>();

  constructor(private readonly budget: PruningBudget) {}

  add({ thing, aspects }: DroppedEntry): void {
    this.budget.read(thing);
    for (const each of withOverlaps(thing)) this.#touched.add(each);
    if (aspects !== undefined) return;
    for (const each of withOverlaps(thing)) this.#replaced.add(each);
    const alias = aliasOf(thing);
    if (alias !== undefined) this.#aliases.add(alias);
  }

  concerns(thing: Thing, state: ThingState): boolean {
    this.budget.read(thing);
    if (withOverlaps(thing).some((each) => this.#touched.has(each))) return true;
    const containers = thingKindOf(thing)?.containers?.(nameOfThing(thing), state) ?? [];
    for (const container of containers) this.budget.read(container.thing);
    return containers.some((container) => this.#replaced.has(container.thing));
  }

  /** Whether it may be one of them under another name, such as a path through a link. */
  mayInclude(thing: Thing): boolean {
    return this.#aliases.has(aliasOf(thing) ?? "");
  }
}

function withOverlaps(thing: Thing): Thing[] {
  return [thing, ...(thingKindOf(thing)?.overlaps?.(nameOfThing(thing)) ?? [])];
}

function aliasOf(thing: Thing): string | undefined {
  return thingKindOf(thing)?.alias?.(nameOfThing(thing));
}
