import { isJsonObject } from "../../../protocol/json.ts";
import { thingOf } from "../../../protocol/ledger.ts";
import type { DeclaredThing, GuardedCommand, ThingRules } from "../../descriptors/thing.ts";
import { directoriesAbove, parentOf, pathThing, plainPath } from "../file/thing.ts";

export const REMOVED_FILES = "what an archive unpacked is not saved";

/** An archive goes by its receipt, which lists its files. A download is a path. */
export const archiveRules: ThingRules = {
  kind: "archive",
  declaredBy: { archive: declaredArchive },
  existence: { aspect: "unpacked", absent: false },
  label: (receipt) => `archive in ${parentOf(receipt)}`,
  containers: (receipt, { unpacked }) => (unpacked ? directoriesAbove(receipt) : []),
  overlaps: (receipt) => [pathThing(parentOf(receipt))],
  irreversible: ({ declared, entry }) => (declared.unpacked || entry ? undefined : REMOVED_FILES),
};

function declaredArchive({ subject, expected }: GuardedCommand): DeclaredThing | undefined {
  const receipt = isJsonObject(subject) ? subject.receipt : [subject].flat()[0];
  if (typeof receipt !== "string") return undefined;
  return { thing: thingOf("archive", plainPath(receipt)), state: { unpacked: expected.unpacked !== false } };
}
