import type { KeptThing } from "../../descriptors/thing.ts";
import type { InstalledPackages } from "./manager.ts";
import type { HeedsRecommendation } from "./needs.ts";

/** What the ledger keeps of a package besides its state. */
export type PackageMemo = {
  readonly manager: "apt" | "dnf";
  /** The package that stands for a virtual name. */
  readonly provider?: string;
  /** The package whose installation removed it. */
  readonly displacedBy?: string;
  /** Those that came with it. */
  readonly dependencies: readonly string[];
  /** The packages that recommend one of those, and did without it before. */
  readonly indifferent: readonly string[];
  /** All that was installed before its step, until that has ended. */
  readonly before?: readonly string[];
};

export async function idOf({ name, memo }: KeptThing, packages: InstalledPackages): Promise<string> {
  return (memo as PackageMemo).provider ?? packages.identify(name);
}

/** Of all that a batch has installed, adds what came for the sake of one name. */
export async function withArrivals(
  { manager, dependencies, indifferent }: PackageMemo,
  named: string,
  before: ReadonlySet<string>,
  packages: InstalledPackages,
): Promise<PackageMemo> {
  const id = packages.satisfying(named).find((each) => !before.has(each)) ?? named;
  const memo = { manager, ...(id !== named && { provider: id }), dependencies, indifferent };
  const others = [...packages.present].filter((each) => each !== id && !before.has(each));
  if (others.length === 0) return memo;
  const needs = await packages.needs();
  // Nothing asks for a supplement, such as a language pack. It comes because it asks for the package.
  const supplements = others.filter(
    (each) => needs.metBy(each).length === 0 && needs.metBy(id).some(({ of }) => of === each),
  );
  const related = (ids: readonly string[]): string[] =>
    [...needs.closureOf(ids)].filter((each) => others.includes(each));
  // For dnf, the marks take a process of their own.
  if (related([id, ...supplements]).length === 0) return memo;
  const automatic = await packages.automatic();
  const isAutomatic = (each: string): boolean => automatic.has(each);
  const brought = related([id, ...supplements.filter(isAutomatic)]).filter(isAutomatic);
  const recommenders = brought
    .flatMap((each) => needs.metBy(each))
    .filter(({ of, isWeak }) => isWeak && before.has(of));
  return {
    ...memo,
    dependencies: [...new Set([...dependencies, ...brought])].toSorted(),
    indifferent: [...new Set([...indifferent, ...recommenders.map(({ of }) => of)])],
  };
}

/** A recommendation keeps a dependency, and not a package that was declared. */
export function heeding(memos: readonly PackageMemo[], automatic: ReadonlySet<string>): HeedsRecommendation {
  const indifferent = new Set(memos.flatMap((memo) => memo.indifferent));
  return (of, recommended) => automatic.has(recommended) && !indifferent.has(of);
}
