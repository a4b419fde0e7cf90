import { UserError } from "../../protocol/errors.ts";
import { kindNameOf, type Thing } from "../../protocol/ledger.ts";
import type { Keeper } from "../../stdlib/descriptors/thing.ts";
import { thingKindOf } from "../../stdlib/things/kinds.ts";

/** Imports each kind's keeper once, since a stage may have thousands of steps. */
export class Keepers {
  readonly #loaded = new Map<string, Promise<Keeper>>();

  of(thing: Thing): Promise<Keeper> {
    const name = kindNameOf(thing);
    const keeper = this.#loaded.get(name) ?? thingKindOf(thing)?.load();
    if (keeper === undefined) throw new UserError(`this version of Mosa knows no thing of kind '${name}'`);
    this.#loaded.set(name, keeper);
    return keeper;
  }
}
