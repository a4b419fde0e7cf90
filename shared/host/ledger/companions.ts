import { type LedgerNote, nameOfThing, type Thing } from "../../protocol/ledger.ts";
import type { StartingRemoval } from "../../stdlib/descriptors/thing.ts";
import { isReplaced } from "../../stdlib/things/restoring.ts";
import type { RestorationContext } from "./restoration.ts";
import type { Opening, StoredEntry } from "./stored.ts";

/** For a thing that is about to go. Each that then differs from its start gets an entry of its own. */
export async function openCompanions(
  { thing: going, memo }: Pick<StoredEntry, "thing" | "memo">,
  { policy, holder: { declaration } }: Omit<LedgerNote, "thing">,
  removal: Omit<StartingRemoval, "isRecorded">,
  { ledger, keepers, probes }: RestorationContext,
): Promise<Omit<Opening, "id">[]> {
  const kept = { name: nameOfThing(going), memo };
  const isRecorded = (thing: Thing): boolean => ledger.entry(thing) !== undefined;
  const companions =
    (await (await keepers.of(going)).companions?.(kept, { ...removal, isRecorded }, probes)) ?? [];
  return companions.flatMap((companion) => {
    const own = ledger.entry(companion.thing);
    if (own && isReplaced(own)) return [];
    return {
      ...companion,
      note: { policy, holder: { declaration } },
      aspects: [],
      intended: {},
      isCompanion: true,
    };
  });
}
