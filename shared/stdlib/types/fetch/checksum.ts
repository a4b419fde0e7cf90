import { lstatSync, statSync } from "node:fs";
import { ifExists, NothingChangedError } from "../../../host/files/errors.ts";
import { hashStream } from "../../../host/files/hash.ts";
import type { Hash } from "../../../protocol/hash.ts";

export async function observeChecksum(path: string): Promise<{ sha256: Hash | null; link: boolean }> {
  return { sha256: await checksumOf(path), link: ifExists(() => lstatSync(path))?.isSymbolicLink() ?? false };
}

/** The hash of a regular file of any size; null if there is none. */
export async function checksumOf(path: string): Promise<Hash | null> {
  return ifExists(() => statSync(path))?.isFile() ? hashStream(path) : null;
}

export async function verifyChecksum(path: string, expected: string | undefined): Promise<Hash> {
  const actual = await checksumOf(path);
  if (actual === null) throw new NothingChangedError(`there is no file ${path}`);
  if (actual !== (expected ?? actual))
    throw new NothingChangedError(`its sha256 is ${actual}, not ${expected}`);
  return actual;
}
