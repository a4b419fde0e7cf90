import { type Amendment, type LeftBehind, nameOfThing, type Thing } from "../../protocol/ledger.ts";
import { isListedOnce } from "../../protocol/left-behind.ts";
import type { Plan, Step } from "../../protocol/plan.ts";
import type { Snapshot } from "../../protocol/snapshot.ts";
import { nameList } from "../../protocol/wording.ts";
import { labelOf, thingKindOf } from "../../stdlib/things/kinds.ts";
import { isAbsent } from "../../stdlib/things/restoring.ts";
import type { Order } from "../order/order.ts";
import type { Disturbed, Reduced } from "../reducer/reduce.ts";
import { type Declaration, type Exec, nameOf } from "../resolver/declaration.ts";
import type { ResolvedPolicy } from "../resolver/resolve.ts";
import { PruningBudget } from "./budget.ts";
import type { DroppedEntry, LedgerComparison } from "./comparison.ts";
import { changeOf, thingChangedBy } from "./declared.ts";
import { decideFates, type Fate } from "./fates.ts";
import { holderOf } from "./holders.ts";
import { Overlap } from "./overlap.ts";
import { removalStep } from "./removal-step.ts";
import { type RemovalTask, stageRemovals } from "./sequence.ts";

/** What a node's ledger adds to one plan. */
export class Pruning {
  readonly #resolved: ResolvedPolicy;
  readonly #order: Order;
  readonly #comparison: LedgerComparison;
  readonly #snapshot: Snapshot;
  readonly #budget = new PruningBudget();
  readonly #fates: ReadonlyMap<DroppedEntry, Fate>;

  constructor(resolved: ResolvedPolicy, order: Order, comparison: LedgerComparison, snapshot: Snapshot) {
    this.#resolved = resolved;
    this.#order = order;
    this.#comparison = comparison;
    this.#snapshot = snapshot;
    this.#fates = decideFates(comparison.dropped, resolved.pruning, snapshot.observations, this.#budget);
  }

  /** The declared execs that the removals, which come first, may give something to do. */
  disturbed(): Disturbed | undefined {
    const removed = [...this.#fates].flatMap(([dropped, { is }]) => (is === "removed" ? [dropped] : []));
    if (removed.length === 0) return undefined;
    const overlap = new Overlap(this.#budget);
    for (const dropped of removed) overlap.add(dropped);
    const isAffected = ({ exec }: Declaration): boolean =>
      exec?.guards.some((guard) => overlap.mayChangeAnswerTo(guard)) ?? false;
    const rechecked = [...this.#comparison.declared.all].flatMap(([thing, { state, execs }]) =>
      overlap.concerns(thing, state) || overlap.mayInclude(thing) ? execs : execs.filter(isAffected),
    );
    return { rechecked, refreshed: removed.flatMap((dropped) => this.#refreshedBy(dropped)) };
  }

  /** What a declared step carries for the ledger. */
  annotate(declaration: Declaration, exec: Exec): Pick<Step, "ledger" | "irreversible"> {
    const thing = thingChangedBy(declaration, exec);
    const declared = thing && this.#comparison.declared.all.get(thing);
    if (!thing || !declared) return {};
    const holder = holderOf(thing, declared, this.#resolved, this.#order);
    const irreversible = this.#whyIrreversible(thing, exec, declared.execs);
    return {
      ledger: { policy: this.#resolved.pruning.policy, thing, holder },
      ...(irreversible && { irreversible }),
    };
  }

  /** Adds the removals: before the declared steps, or after them if one of those has to make way. */
  complete(plan: Plan, reduced: Reduced): Plan {
    const late = this.#lateRemovals(reduced);
    const { first, last } = this.#tasks(late);
    const before = stageRemovals(first, plan.gates.length, this.#budget);
    const after = stageRemovals(last, plan.gates.length + before.gates.length, this.#budget);
    const declared = plan.stages.map(({ steps }) => steps);
    const reboots = declared.at(-1)?.[0]?.reboot ? declared.splice(-1) : [];
    const amendments = [...this.#comparison.amendments, ...this.#releases()];
    const leftBehind = this.leftBehind().filter(
      ({ thing, reason }) => reason !== "pending" && !late.has(thing),
    );
    return {
      node: plan.node,
      stages: [...before.stages, ...declared, ...after.stages, ...reboots].map((steps) => ({ steps })),
      gates: [...plan.gates, ...before.gates, ...after.gates],
      ...(amendments.length > 0 && { amendments }),
      ...(leftBehind.length > 0 && { leftBehind }),
    };
  }

  /** All that is dropped and still there, oldest first. */
  leftBehind(): LeftBehind[] {
    return [...this.#fates].toReversed().flatMap(([{ thing, aspects, entry, holder, heldAs }, fate]) => {
      if (fate.is === "gone") return [];
      const { declaration } = holder;
      return {
        thing,
        ...(aspects && { aspects }),
        label: isAbsent(thing, entry.left) ? `removal of ${labelOf(entry)}` : labelOf(entry),
        policy: heldAs,
        declaration,
        ...whyOf(fate),
      };
    });
  }

  /** The things that only declared ones need, all of which have steps, or other such things. */
  #lateRemovals(reduced: Reduced): Set<Thing> {
    const late = new Set<Thing>();
    const mayMakeWay = (thing: Thing): boolean =>
      late.has(thing) ||
      (this.#comparison.declared.all.get(thing)?.execs.some((exec) => reduced.has(exec)) ?? false);
    for (const [{ thing }, fate] of this.#fates)
      if (fate.is === "needed" && fate.by.every(mayMakeWay)) late.add(thing);
    return late;
  }

  #tasks(late: ReadonlySet<Thing>): Record<"first" | "last", RemovalTask[]> {
    const tasks = { first: [] as RemovalTask[], last: [] as RemovalTask[] };
    if (this.#fates.size === 0) return tasks;
    const taken = new Set(this.#resolved.declarations.flatMap((each) => (each.exec ? nameOf(each) : [])));
    const add = (
      list: RemovalTask[],
      dropped: DroppedEntry,
      when: Step["when"],
      after: readonly Thing[],
    ): void => {
      const step = removalStep(dropped, when, {
        policy: this.#resolved.pruning.policy,
        snapshot: this.#snapshot,
        declared: this.#comparison.declared,
        isLate: list === tasks.last,
      });
      const refreshes = this.#refreshedBy(dropped).map(nameOf);
      const name = unusedName(step.name, taken);
      list.push({
        thing: dropped.thing,
        after,
        step: { ...step, name, ...(refreshes.length > 0 && { refreshes }) },
      });
    };
    for (const [dropped, fate] of this.#fates) {
      if (fate.is === "removed") add(tasks.first, dropped, fate.when, fate.after);
      else if (fate.is === "needed" && late.has(dropped.thing)) add(tasks.last, dropped, "recheck", fate.by);
    }
    return tasks;
  }

  #releases(): Amendment[] {
    const { policy } = this.#resolved.pruning;
    return [...this.#fates].flatMap(([{ thing, aspects }, fate]): Amendment[] =>
      fate.is === "gone" || (fate.is === "left" && isListedOnce(fate.reason))
        ? [{ do: "release", thing, policy, ...(aspects && { aspects }) }]
        : [],
    );
  }

  #refreshedBy({ holder: { notifies = [] } }: DroppedEntry): Declaration[] {
    return this.#order.refreshes.reachedThrough(notifies);
  }

  #whyIrreversible(thing: Thing, exec: Exec, execs: readonly Declaration[]): string | undefined {
    const kind = thingKindOf(thing);
    const declared = kind?.irreversible && changeOf(exec)?.state;
    if (!declared) return undefined;
    const { observations, ledger } = this.#snapshot;
    const observation = {};
    for (const each of execs)
      for (const { probe } of each.exec?.guards ?? []) Object.assign(observation, observations.get(probe));
    return kind.irreversible?.({
      declared,
      command: exec.command,
      observation,
      entry: this.#comparison.entries.get(thing),
      isFull: ledger?.isFull ?? false,
    });
  }
}

function whyOf(fate: Exclude<Fate, { is: "gone" }>): Pick<LeftBehind, "reason" | "detail"> {
  if (fate.is === "removed") return { reason: "pending" };
  if (fate.is === "needed") return { reason: "needed", detail: nameList(fate.by.map(nameOfThing)) };
  return { reason: fate.reason, ...(fate.detail !== undefined && { detail: fate.detail }) };
}

function unusedName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted} (${count})`;
  taken.add(name);
  return name;
}
