import { ownValue } from "../../protocol/json.ts";
import {
  type Amendment,
  type Dropped,
  EXEC_KIND,
  type Holder,
  kindNameOf,
  type LedgerEntry,
  type LedgerSummary,
  nameOfThing,
  type Thing,
} from "../../protocol/ledger.ts";
import { groupBy } from "../../protocol/lists.ts";
import { thingKindOf } from "../../stdlib/things/kinds.ts";
import { withoutForgotten } from "../../stdlib/things/releasing.ts";
import { isAbsent, isReplaced, restorableAspects } from "../../stdlib/things/restoring.ts";
import { isSameValue } from "../../stdlib/things/states.ts";
import type { Order } from "../order/order.ts";
import type { ResolvedPolicy } from "../resolver/resolve.ts";
import { type Declared, DeclaredThings } from "./declared.ts";
import { holderOf, isSameData, isSameHolder } from "./holders.ts";

/** What the ledger has of this policy's, and the catalog lacks. */
export interface DroppedEntry extends Dropped {
  readonly entry: LedgerEntry;
  readonly holder: Holder;
  /** The name that the holder has before the amendments. */
  readonly heldAs: string;
  /** The other policies that hold it, and to which it is left. */
  readonly sharedWith?: readonly string[];
}

/** Compares a node's ledger with its catalog. It needs no observations. */
export class LedgerComparison {
  /** In the order in which they were made. */
  readonly dropped: DroppedEntry[] = [];
  /** They bring the ledger's holders up to date. */
  readonly amendments: Amendment[];
  readonly ledger: LedgerSummary;
  readonly #resolved: ResolvedPolicy;
  readonly #order: Order;
  /** Without what has been forgotten. */
  readonly #remembered: readonly LedgerEntry[];
  #declared: DeclaredThings | undefined;
  #entries: Map<Thing, LedgerEntry> | undefined;
  #byUndo: ReadonlyMap<string | undefined, readonly (readonly [Thing, Declared])[]> | undefined;

  constructor(resolved: ResolvedPolicy, order: Order, ledger: LedgerSummary) {
    this.#resolved = resolved;
    this.#order = order;
    this.ledger = ledger;
    const { forgotten } = resolved.pruning;
    this.amendments = [...forgotten];
    this.#remembered = withoutForgotten(ledger.entries, forgotten);
    for (const entry of this.#remembered) this.#compare(entry);
  }

  get declared(): DeclaredThings {
    return (this.#declared ??= new DeclaredThings(this.#resolved.declarations));
  }

  get entries(): Map<Thing, LedgerEntry> {
    return (this.#entries ??= new Map(this.#remembered.map((entry) => [entry.thing, entry])));
  }

  #compare(entry: LedgerEntry): void {
    const held = this.#adopted(entry);
    const declared = this.declared.all.get(entry.thing);
    const wanted = declared ?? this.#asContainer(entry);
    if (wanted === undefined) return held && this.#drop(entry, held);
    const holder = declared || !held ? holderOf(entry.thing, wanted, this.#resolved, this.#order) : held;
    if (held === undefined || !isSameHolder(held, holder)) this.#hold(entry.thing, holder);
    if (held === undefined || wanted.isWhole) return;
    const part = droppedPart(entry, wanted);
    if (part !== undefined && !holder.keep && this.#otherHolders(entry, holder).length === 0)
      this.#add(part, entry, holder);
  }

  /** This policy's holder. One under a former name gets its present one. */
  #adopted({ thing, holders }: LedgerEntry): Holder | undefined {
    const { policy, formerNames } = this.#resolved.pruning;
    let held = ownValue(holders, policy);
    for (const former of formerNames) {
      const holder = ownValue(holders, former);
      if (holder === undefined) continue;
      if (held === undefined) this.#hold(thing, (held = holder));
      this.amendments.push({ do: "release", thing, policy: former });
    }
    return held;
  }

  #asContainer({ thing, left }: LedgerEntry): Declared | undefined {
    const container = this.declared.containers.get(thing);
    return container && Object.entries(container.state).every(([aspect, value]) => left[aspect] === value)
      ? container
      : undefined;
  }

  #drop(entry: LedgerEntry, holder: Holder): void {
    const { thing, left, partOf = [] } = entry;
    const covers = thingKindOf(thing)?.coveredBy?.(nameOfThing(thing), left) ?? [];
    if (covers.concat(partOf).some((cover) => this.declared.all.has(cover))) return;
    if (kindNameOf(thing) === EXEC_KIND && this.#followRenaming(entry, holder)) return;
    const sharedWith = holder.keep ? [] : this.#otherHolders(entry, holder);
    if (sharedWith.length === 0) this.#add({ thing }, entry, holder);
    else this.dropped.push({ thing, entry, holder, heldAs: this.#heldAs(entry), sharedWith });
  }

  #add(part: Dropped, entry: LedgerEntry, holder: Holder): void {
    const heldAs = this.#heldAs(entry);
    for (const each of separately(part, entry)) this.dropped.push({ ...each, entry, holder, heldAs });
  }

  #heldAs({ holders }: LedgerEntry): string {
    const { policy, formerNames } = this.#resolved.pruning;
    return [policy, ...formerNames].find((name) => Object.hasOwn(holders, name)) ?? policy;
  }

  /** An exec that is undone in the same way is the same exec, under another name. */
  #followRenaming(entry: LedgerEntry, { undo }: Holder): boolean {
    if (undo === undefined) return false;
    this.#byUndo ??= groupBy(this.declared.all, ([thing, { execs }]) =>
      kindNameOf(thing) === EXEC_KIND ? JSON.stringify(execs[0].exec?.undo) : undefined,
    );
    for (const [thing, declared] of this.#byUndo.get(JSON.stringify(undo.command)) ?? []) {
      const holder = holderOf(thing, declared, this.#resolved, this.#order);
      if (holder.undo?.cwd !== undo.cwd || holder.undo?.user !== undo.user) continue;
      if (!isSameData(holder.undo?.env, undo.env)) continue;
      this.amendments.push({ do: "rename", thing: entry.thing, to: thing });
      this.#hold(thing, holder);
      return true;
    }
    return false;
  }

  /** Execs of one name that are undone in different ways are different execs. */
  #otherHolders({ holders }: LedgerEntry, { undo }: Holder): string[] {
    const { policy, formerNames } = this.#resolved.pruning;
    return Object.keys(holders)
      .filter((name) => name !== policy && !formerNames.includes(name))
      .filter((name) => undo === undefined || isSameValue(undo.command, holders[name]?.undo?.command));
  }

  #hold(thing: Thing, holder: Holder): void {
    this.amendments.push({ do: "hold", thing, policy: this.#resolved.pruning.policy, holder });
  }
}

/** What Mosa did to a thing that is still declared, and that the declaration no longer accounts for. */
function droppedPart(entry: LedgerEntry, { state }: Declared): Dropped | undefined {
  const { thing, before, left } = entry;
  const kind = thingKindOf(thing);
  const existence = kind?.existence?.aspect ?? "";
  const wanted = state[existence] ?? left[existence];
  if (wanted !== left[existence]) {
    const isWantedBack = wanted === before[existence] && !isAbsent(thing, before);
    return isReplaced(entry) && (isWantedBack || kind?.isInTheWay?.(left, state)) ? { thing } : undefined;
  }
  let aspects: string[] | undefined;
  for (const aspect in restorableAspects(entry, kind))
    if (aspect !== existence && !(aspect in state)) (aspects ??= []).push(aspect);
  return aspects && { thing, aspects };
}

function separately(part: Dropped, entry: LedgerEntry): Dropped[] {
  const { thing, aspects } = part;
  const kind = thingKindOf(thing);
  if (!kind?.hasSeparateAspects || (aspects === undefined && isReplaced(entry))) return [part];
  const all = aspects ?? Object.keys(entry.before).filter((aspect) => aspect !== kind.existence?.aspect);
  return all.map((aspect) => ({ thing, aspects: [aspect] }));
}
