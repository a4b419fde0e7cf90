import type { Amendment, Thing } from "../../protocol/ledger.ts";
import { withoutRecordOf } from "../../stdlib/things/recording.ts";
import type { StoredEntry } from "./stored.ts";

/** Makes an amendment to the entries, whose order it keeps. */
export function amend(
  entries: Map<Thing, StoredEntry>,
  amendment: Extract<Amendment, { thing: Thing }>,
): void {
  const entry = entries.get(amendment.thing);
  if (entry === undefined) return;
  if (amendment.do === "rename") return rename(entries, entry, amendment.to);
  const amended =
    amendment.do === "hold"
      ? { ...entry, holders: { ...entry.holders, [amendment.policy]: amendment.holder } }
      : released(entry, amendment.policy, amendment.aspects);
  if (amended === undefined) entries.delete(entry.thing);
  else entries.set(entry.thing, amended);
}

function released(
  entry: StoredEntry,
  policy: string,
  aspects: readonly string[] | undefined,
): StoredEntry | undefined {
  if (!Object.hasOwn(entry.holders, policy)) return entry;
  if (aspects !== undefined) {
    const { holders, memo, withheld, partOf } = entry;
    const rest = withoutRecordOf(entry, aspects);
    return rest && { ...rest, holders, memo, withheld, partOf };
  }
  const others = Object.entries(entry.holders).filter(([name]) => name !== policy);
  return others.length > 0 ? { ...entry, holders: Object.fromEntries(others) } : undefined;
}

function rename(entries: Map<Thing, StoredEntry>, renamed: StoredEntry, to: Thing): void {
  if (entries.has(to)) return void entries.delete(renamed.thing);
  const all = [...entries.values()].map((entry) => (entry === renamed ? { ...entry, thing: to } : entry));
  entries.clear();
  for (const entry of all) entries.set(entry.thing, entry);
}
