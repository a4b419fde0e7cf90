import { groupBy } from "../../../protocol/lists.ts";

/** One thing that an installed package asks for. Packages go by their ids. */
export interface Need {
  readonly of: string;
  /** The installed packages that may be what meets it. */
  readonly providers: readonly string[];
  /** Any of them would do. Versions are not compared, so that is not known of a need that names one. */
  readonly takesAny: boolean;
  /** It is only recommended. */
  readonly isWeak: boolean;
}

/** Whether a package's recommendation of another is reason enough for that to stay. */
export type HeedsRecommendation = (of: string, recommended: string) => boolean;

/** Which installed packages need which. */
export class Needs {
  readonly #byPackage: ReadonlyMap<string, readonly Need[]>;
  readonly #byProvider: ReadonlyMap<string, readonly { readonly need: Need }[]>;

  constructor(needs: readonly Need[]) {
    const ofOthers = needs.filter(({ of, providers }) => !providers.includes(of));
    const pairs = ofOthers.flatMap((need) => need.providers.map((provider) => ({ provider, need })));
    this.#byPackage = groupBy(ofOthers, ({ of }) => of);
    this.#byProvider = groupBy(pairs, ({ provider }) => provider);
  }

  /** All that these need or recommend, however indirectly, and themselves. */
  closureOf(ids: readonly string[]): Set<string> {
    const reached = new Set(ids);
    for (const id of reached)
      for (const { providers } of this.#byPackage.get(id) ?? [])
        for (const provider of providers) reached.add(provider);
    return reached;
  }

  /** The needs that a package may be what meets. */
  metBy(id: string): Need[] {
    return (this.#byProvider.get(id) ?? []).map(({ need }) => need);
  }

  /** The packages that stay, and would miss this one if it went with the others. */
  dependantsOf(id: string, going: ReadonlySet<string>, heeds: HeedsRecommendation): string[] {
    return this.metBy(id)
      .filter(({ of, isWeak }) => !going.has(of) && (!isWeak || heeds(of, id)))
      .filter(({ providers, takesAny }) => !takesAny || providers.every((each) => going.has(each)))
      .map(({ of }) => of);
  }

  /** The packages that cannot stay without this one, however indirectly. */
  brokenBy(id: string): string[] {
    const going = new Set([id]);
    for (const each of going)
      for (const dependant of this.dependantsOf(each, going, () => false)) going.add(dependant);
    return [...going].slice(1);
  }

  /** As many of these as can go without any other missing them. */
  removable(ids: readonly string[], heeds: HeedsRecommendation): Set<string> {
    const going = new Set(ids);
    for (let size = -1; size !== going.size;) {
      size = going.size;
      for (const id of going) if (this.dependantsOf(id, going, heeds).length > 0) going.delete(id);
    }
    return going;
  }

  /** What keeps a package: the manually installed ones that it is there for, or if there are none, all that need it. */
  reasonsFor(id: string, automatic: ReadonlySet<string>, heeds: HeedsRecommendation): string[] {
    const [going, manual] = [new Set([id]), new Set<string>()];
    for (const each of going)
      for (const dependant of this.dependantsOf(each, going, heeds))
        (automatic.has(dependant) ? going : manual).add(dependant);
    going.delete(id);
    return [...(manual.size > 0 ? manual : going)].toSorted();
  }
}
