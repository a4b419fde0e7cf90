import type { Amendment, Forgetting, LedgerEntry } from "../../protocol/ledger.ts";
import { withoutRecordOf } from "./recording.ts";

type Release = Extract<Amendment, { readonly do: "release" }>;

/** What remains of an entry once a policy has let it go, or some of its aspects. */
export function released(entry: LedgerEntry, { policy, aspects }: Release): LedgerEntry | undefined {
  if (!Object.hasOwn(entry.holders, policy)) return entry;
  if (aspects !== undefined) {
    const rest = withoutRecordOf(entry, aspects);
    return rest && { ...rest, holders: entry.holders, ...(entry.partOf && { partOf: entry.partOf }) };
  }
  const others = Object.entries(entry.holders).filter(([name]) => name !== policy);
  return others.length > 0 ? { ...entry, holders: Object.fromEntries(others) } : undefined;
}

/** The entries as they will be once the node has been told. */
export function withoutForgotten(
  entries: readonly LedgerEntry[],
  forgotten: readonly Forgetting[],
): readonly LedgerEntry[] {
  if (forgotten.length === 0) return entries;
  const byThing = new Map(entries.map((entry) => [entry.thing, entry]));
  for (const release of forgotten.filter((each) => each.do === "release")) {
    const entry = byThing.get(release.thing);
    const rest = entry && released(entry, release);
    if (rest === undefined) byThing.delete(release.thing);
    else byThing.set(release.thing, rest);
  }
  return [...byThing.values()];
}
