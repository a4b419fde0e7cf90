import type { Json } from "../../../protocol/json.ts";
import { nameOfThing, type ThingState } from "../../../protocol/ledger.ts";
import { groupBy } from "../../../protocol/lists.ts";
import type { Companion, Keeper, Obstacle, StartingRemoval } from "../../descriptors/thing.ts";
import { byproductsOfInstalling } from "./byproducts.ts";
import { locate, type Located, MANAGERS, newMemo } from "./locate.ts";
import type { InstalledPackages } from "./manager.ts";
import { heeding, type PackageMemo, withArrivals } from "./memo.ts";
import { declaredNames, restoreWith } from "./restore.ts";
import { packageThing } from "./thing.ts";

const NOT_INSTALLED = { installed: false, dependencies: [] };

export const packageKeeper: Keeper = {
  async remember({ name, memo: known }, { step, declared }, context): Promise<Json> {
    const memo = (known as PackageMemo | undefined) ?? newMemo(step);
    const stepsOwn = step.ledger ? nameOfThing(step.ledger.thing) : name;
    if (stepsOwn !== name) return { ...memo, displacedBy: stepsOwn };
    const { packages, id } = await locate({ name, memo }, context);
    if (packages.present.has(id) || declared.installed === false) return memo;
    if (declared.installed) return { ...memo, before: [...packages.present] };
    const [provider] = packages.satisfying(id);
    return provider === undefined ? memo : { ...memo, provider };
  },

  async review({ name, memo: known }, context): Promise<Json> {
    const { before, ...memo } = known as PackageMemo;
    if (before === undefined) return memo;
    const packages = await context.once(MANAGERS[memo.manager].read);
    return withArrivals(memo, await packages.identify(name), new Set(before), packages);
  },

  async read(thing, _, context): Promise<ThingState> {
    return stateOf(await locate(thing, context));
  },

  byproducts: byproductsOfInstalling,

  async companions(thing, removal, context) {
    const located = await locate(thing, context);
    return [
      ...(await dependenciesOf(located, removal)),
      ...(removal.isPruned ? [] : await dependantsOf(located)),
    ];
  },

  async obstacle(restoration, context) {
    const { now, target } = restoration;
    if (now.installed === target.installed) return undefined;
    const { memo, packages, id } = await locate(restoration, context);
    if (packages.held.has(id)) return { unsaved: "it is on hold" };
    if (target.installed) return rivalOf(memo, packages);
    const needs = await packages.needs();
    if (needs.metBy(id).length === 0) return undefined;
    const automatic = await packages.automatic();
    const reasons = needs
      .reasonsFor(id, automatic, heeding([memo], automatic))
      .filter((each) => !(automatic.has(each) && memo.dependencies.includes(each)));
    return reasons.length > 0 ? { neededBy: reasons.map(packageThing) } : undefined;
  },

  async restore(restorations, call) {
    for (const [manager, some] of groupBy(restorations, ({ memo }) => (memo as PackageMemo).manager))
      await restoreWith(MANAGERS[manager], some, call);
  },
};

/** A package that was displaced cannot return while the other is there. */
async function rivalOf(
  { displacedBy: rival }: PackageMemo,
  packages: InstalledPackages,
): Promise<Obstacle | undefined> {
  const isThere = rival !== undefined && packages.present.has(await packages.identify(rival));
  return isThere ? { neededBy: [packageThing(rival)] } : undefined;
}

async function stateOf({ memo, packages, id }: Located): Promise<ThingState> {
  if (!packages.present.has(id)) return NOT_INSTALLED;
  return {
    installed: true,
    dependencies: memo.dependencies.filter((each) => packages.present.has(each)),
    ...(MANAGERS[memo.manager].mark && { automatic: (await packages.automatic()).has(id) }),
  };
}

/** Those that came with it. One that somebody else has since marked as manually installed is theirs. */
async function dependenciesOf(
  { memo, packages }: Located,
  { stdin, isRecorded }: StartingRemoval,
): Promise<Companion[]> {
  const dependencies = memo.dependencies.filter((id) => packages.present.has(id));
  if (dependencies.length === 0) return [];
  const [automatic, needs] = [await packages.automatic(), await packages.needs()];
  const declared = declaredNames(stdin).map(packageThing);
  const heeds = heeding([memo], automatic);
  return dependencies
    .filter((id) => automatic.has(id) || isRecorded(packageThing(id)))
    .map((id) => ({
      thing: packageThing(id),
      start: NOT_INSTALLED,
      memo: { manager: memo.manager, dependencies: [], indifferent: memo.indifferent },
      partOf: needs
        .reasonsFor(id, automatic, heeds)
        .map(packageThing)
        .find((each) => declared.includes(each)),
    }));
}

/** Those that the package manager removes along with it. */
async function dependantsOf({
  memo: { manager, dependencies },
  packages,
  id,
}: Located): Promise<Companion[]> {
  const memo = { manager, dependencies: [], indifferent: [] };
  const dependants = (await packages.needs()).brokenBy(id).filter((each) => !dependencies.includes(each));
  return Promise.all(
    dependants.map(async (each) => ({
      thing: packageThing(each),
      start: await stateOf({ memo, packages, id: each }),
      memo,
    })),
  );
}
