import { kindNameOf, nameOfThing, type Thing, type ThingState, type Undo } from "../../protocol/ledger.ts";
import type { Guard, ProbeKey } from "../../protocol/probe.ts";
import { thingKindOf, thingsMentionedIn, thingsNamedBy } from "../../stdlib/things/kinds.ts";
import type { PruningBudget } from "./budget.ts";
import type { DroppedEntry } from "./comparison.ts";

/** What some removals may change. An observation of any of it says nothing of the time after them. */
export class Overlap {
  readonly #touched = new Set<Thing>();
  readonly #replaced = new Set<Thing>();
  readonly #emptied = new Set<Thing>();
  readonly #aliases = new Set<string>();
  readonly #kinds = new Set<string>();
  readonly #probes = new Set<ProbeKey>();

  constructor(private readonly budget: PruningBudget) {}

  add({ thing, aspects, holder: { undo } }: DroppedEntry): void {
    if (undo !== undefined) return this.#addUndo(undo);
    this.budget.read(thing);
    for (const each of withOverlaps(thing)) this.#touched.add(each);
    if (aspects !== undefined) return;
    for (const each of withOverlaps(thing)) this.#replaced.add(each);
    for (const kind of thingKindOf(thing)?.disturbs ?? []) this.#kinds.add(kind);
    const alias = aliasOf(thing);
    if (alias !== undefined) this.#aliases.add(alias);
  }

  concerns(thing: Thing, state: ThingState): boolean {
    this.budget.read(thing);
    if (withOverlaps(thing).some((each) => this.#touched.has(each))) return true;
    return this.#containersOf(thing, state).some((container) => this.#replaced.has(container));
  }

  /** Whether it may be one of them under another name, such as a path through a link, or be of a kind that they disturb. */
  mayInclude(thing: Thing): boolean {
    return this.#aliases.has(aliasOf(thing) ?? "") || this.#kinds.has(kindNameOf(thing));
  }

  /** Whether an undo may remove something that is in it. */
  mayEmpty(thing: Thing): boolean {
    return this.#emptied.has(thing);
  }

  mayChangeAnswerTo(guard: Guard): boolean {
    return this.#probes.has(guard.probe) || thingsNamedBy(guard).some((thing) => this.#touched.has(thing));
  }

  /** All that is known of a command is what it mentions. */
  #addUndo({ command, cwd = "", guard }: Undo): void {
    if (guard !== undefined) this.#probes.add(guard.probe);
    for (const thing of thingsMentionedIn([command, cwd, guard?.probe ?? ""].flat().join(" "))) {
      this.budget.read(thing);
      this.#touched.add(thing);
      this.#replaced.add(thing);
      for (const container of this.#containersOf(thing, {})) this.#emptied.add(container);
    }
  }

  #containersOf(thing: Thing, state: ThingState): Thing[] {
    const containers = thingKindOf(thing)?.containers?.(nameOfThing(thing), state) ?? [];
    for (const container of containers) this.budget.read(container.thing);
    return containers.map((container) => container.thing);
  }
}

function withOverlaps(thing: Thing): Thing[] {
  return [thing, ...(thingKindOf(thing)?.overlaps?.(nameOfThing(thing)) ?? [])];
}

function aliasOf(thing: Thing): string | undefined {
  return thingKindOf(thing)?.alias?.(nameOfThing(thing));
}
