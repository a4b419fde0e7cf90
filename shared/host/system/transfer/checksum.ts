import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import type { Hash } from "../../../protocol/hash.ts";
import { NothingChangedError } from "../../builtins/builtin.ts";
import { ifExists } from "../optional.ts";

/** Of a regular file of any size; null if there is none. */
export async function checksumOf(path: string): Promise<Hash | null> {
  if (!ifExists(() => statSync(path))?.isFile()) return null;
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1024 * 1024 }))
    hash.update(chunk as Buffer);
  return hash.digest("hex");
}

export async function verifyChecksum(path: string, expected: string | undefined): Promise<Hash> {
  const actual = await checksumOf(path);
  if (actual === null) throw new NothingChangedError(`there is no file ${path}`);
  if (actual !== (expected ?? actual))
    throw new NothingChangedError(`its sha256 is ${actual}, not ${expected}`);
  return actual;
}
