import { resolve } from "node:path";
import { ifExists } from "../../../host/files/errors.ts";
import { unmanagedEntries } from "../../../host/files/remove.ts";

/**
 * The names that a purge leaves. `keep` holds names in the directory, and the receipts of archives there or above it,
 * each of which stands for what that archive unpacked.
 */
export async function keptNames(directory: string, keep: readonly string[]): Promise<readonly string[]> {
  const receipts = keep.filter((name) => name.includes(".mosa-archive-"));
  if (receipts.length === 0 || !ifExists(() => unmanagedEntries(directory, keep))?.length) return keep;
  const { unpackedNames } = await import("../fetch/archive/kept.ts");
  return [...keep, ...receipts.flatMap((receipt) => unpackedNames(directory, resolve(directory, receipt)))];
}
