import { randomUUID } from "node:crypto";
import { closeSync, constants, fchownSync, fstatSync, openSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../protocol/errors.ts";
import { isJsonObject, type JsonObject } from "../../protocol/json.ts";
import { isMissing } from "../files/errors.ts";

const MAX_PATCH_BYTES = 256 * 1024;

/** The file that `MOSA_NODE_PATCH` names, and the user who is to write it if that is not the current one. */
export interface PatchFile {
  readonly path: string;
  readonly uid?: number | undefined;
}

/** Another user cannot enter the state directory, so their file lies outside it. */
export function newPatchFile(directory: string, uid: number | undefined): PatchFile {
  const path = join(uid === undefined ? directory : tmpdir(), `mosa-${randomUUID()}.patch`);
  if (uid === undefined) return { path };
  const descriptor = openSync(path, "wx", 0o600);
  try {
    fchownSync(descriptor, uid, -1);
  } finally {
    closeSync(descriptor);
  }
  return { path, uid };
}

export function readPatch(file: PatchFile): JsonObject | undefined {
  const text = textOf(file).trim();
  if (text === "") return undefined;
  try {
    const patch: unknown = JSON.parse(text);
    if (isJsonObject(patch)) return patch;
  } catch {
    // The parser's message would quote the text, which may be part of a secret.
  }
  throw new UserError("what it wrote to MOSA_NODE_PATCH is not a JSON object");
}

function textOf({ path, uid }: PatchFile): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    if (!stats.isFile() || stats.uid !== (uid ?? stats.uid))
      throw new UserError("it replaced MOSA_NODE_PATCH by a file that is not its own");
    if (stats.size > MAX_PATCH_BYTES)
      throw new UserError(`what it wrote to MOSA_NODE_PATCH is over the limit of ${MAX_PATCH_BYTES} bytes`);
    return readFileSync(descriptor, "utf8");
  } catch (error) {
    if (isMissing(error)) return "";
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
