import { basename, dirname, resolve } from "node:path";
import { ifExists } from "../../../host/files/errors.ts";
import { unmanagedEntries } from "../../../host/files/remove.ts";

/**
 * The names that a purge leaves. `keep` holds names in the directory. It also holds the receipt of each archive, and the
 * `.git` of each checkout, that is there or above it, and each of those stands for that one's files.
 */
export async function keptNames(directory: string, keep: readonly string[]): Promise<readonly string[]> {
  const records = keep.filter((name) => /(^|\/)(\.git|\.mosa-archive-\w+)$/.test(name));
  if (records.length === 0 || !ifExists(() => unmanagedEntries(directory, keep))?.length) return keep;
  const names = await Promise.all(records.map((record) => namesOf(resolve(directory, record), directory)));
  return [...keep, ...names.flat()];
}

async function namesOf(record: string, directory: string): Promise<string[]> {
  return basename(record) === ".git"
    ? (await import("../git/kept.ts")).trackedNames(directory, dirname(record))
    : (await import("../fetch/archive/kept.ts")).unpackedNames(directory, record);
}
