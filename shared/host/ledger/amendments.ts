import type { Amendment, Thing } from "../../protocol/ledger.ts";
import { released } from "../../stdlib/things/releasing.ts";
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
      : released(entry, amendment);
  if (amended === undefined) entries.delete(entry.thing);
  else entries.set(entry.thing, { ...amended, memo: entry.memo, withheld: entry.withheld });
}

function rename(entries: Map<Thing, StoredEntry>, renamed: StoredEntry, to: Thing): void {
  if (entries.has(to)) return void entries.delete(renamed.thing);
  const all = [...entries.values()].map((entry) => (entry === renamed ? { ...entry, thing: to } : entry));
  entries.clear();
  for (const entry of all) entries.set(entry.thing, entry);
}
