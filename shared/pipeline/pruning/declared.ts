import {
  EXEC_KIND,
  kindNameOf,
  nameOfThing,
  type Thing,
  thingOf,
  type ThingState,
} from "../../protocol/ledger.ts";
import type { DeclaredThing } from "../../stdlib/descriptors/thing.ts";
import { changedBy, declaredBy, thingKindOf } from "../../stdlib/things/kinds.ts";
import { isAbsent } from "../../stdlib/things/restoring.ts";
import { type Declaration, type Exec, isInternal, nameOf } from "../resolver/declaration.ts";

/** What a catalog says of one thing. */
export interface Declared {
  state: ThingState;
  /** The execs that change it, or that wait for it. */
  readonly execs: [Declaration, ...Declaration[]];
  /** A command of the policy's own is guarded by it, and may have decided any of its aspects. */
  isWhole: boolean;
}

/** The things that a catalog declares, and those that they need. */
export class DeclaredThings {
  readonly all = new Map<Thing, Declared>();
  #containers: ReadonlyMap<Thing, Declared> | undefined;

  constructor(declarations: readonly Declaration[]) {
    for (const declaration of declarations) {
      const { exec } = declaration;
      if (exec === undefined) continue;
      if (isInternal(declaration)) this.#addStandard(declaration, exec);
      else this.#addOwn(declaration, exec);
    }
  }

  /** Those that are there only for the sake of others, such as the directories that `parents` made. */
  get containers(): ReadonlyMap<Thing, Declared> {
    return (this.#containers ??= this.#findContainers());
  }

  /** The names of those of a kind that are to be there. */
  namesOf(kind: string): string[] {
    return [...this.all].flatMap(([thing, { state }]) =>
      kindNameOf(thing) === kind && !isAbsent(thing, state) ? nameOfThing(thing) : [],
    );
  }

  #addStandard(declaration: Declaration, exec: Exec): void {
    const declared = exec.refreshOnly ? undefined : changeOf(exec);
    if (declared !== undefined) this.#add(declared.thing, declared.state, declaration, false);
  }

  #addOwn(declaration: Declaration, { guards, command }: Exec): void {
    this.#add(thingOf(EXEC_KIND, nameOf(declaration)), {}, declaration, true);
    for (const guard of guards) {
      const declared = declaredBy(guard, command);
      if (declared !== undefined) this.#add(declared.thing, declared.state, declaration, true);
    }
  }

  #add(thing: Thing, state: ThingState, exec: Declaration, isWhole: boolean): void {
    const known = this.all.get(thing);
    if (known === undefined) return void this.all.set(thing, { state, execs: [exec], isWhole });
    known.state = { ...known.state, ...state };
    known.execs.push(exec);
    known.isWhole ||= isWhole;
  }

  #findContainers(): Map<Thing, Declared> {
    const found = new Map<Thing, Declared>();
    for (const [thing, { state, execs }] of this.all) {
      for (const container of thingKindOf(thing)?.containers?.(nameOfThing(thing), state) ?? []) {
        if (!found.has(container.thing))
          found.set(container.thing, { state: container.state, execs, isWhole: false });
      }
    }
    return found;
  }
}

/** The thing that an exec's guards want, and in what state. */
export function changeOf(exec: Exec): DeclaredThing | undefined {
  if (exec.change === undefined) exec.change = changedBy(exec) ?? null;
  return exec.change ?? undefined;
}

/** What the ledger records when an exec runs. A refresh leaves nothing lasting, unless it says how to undo that. */
export function thingChangedBy(declaration: Declaration, exec: Exec): Thing | undefined {
  if (isInternal(declaration)) return exec.refreshOnly ? undefined : changeOf(exec)?.thing;
  const leavesNothing = exec.undo === undefined && (exec.refreshOnly || exec.options.reboot);
  return leavesNothing ? undefined : thingOf(EXEC_KIND, nameOf(declaration));
}
