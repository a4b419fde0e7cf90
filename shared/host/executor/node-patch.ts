import { randomUUID } from "node:crypto";
import { closeSync, constants, fchownSync, fstatSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../protocol/errors.ts";
import { isJsonObject, type JsonObject } from "../../protocol/json.ts";
import { isMissing } from "../files/errors.ts";

const MAX_PATCH_BYTES = 256 * 1024;

/** The file that `MOSA_NODE_PATCH` names. Another user cannot enter the state directory, so theirs lies outside. */
export class PatchFile {
  readonly path: string;

  constructor(
    directory: string,
    private readonly uid: number | undefined,
  ) {
    this.path = join(uid === undefined ? directory : tmpdir(), `mosa-${randomUUID()}.patch`);
    if (uid === undefined) return;
    const descriptor = openSync(this.path, "wx", 0o600);
    try {
      fchownSync(descriptor, uid, -1);
    } finally {
      closeSync(descriptor);
    }
  }

  read(): JsonObject | undefined {
    const text = this.text().trim();
    if (text === "") return undefined;
    try {
      const patch: unknown = JSON.parse(text);
      if (isJsonObject(patch)) return patch;
    } catch {
      // The parser's message would quote the text, which may be part of a secret.
    }
    throw new UserError("what it wrote to MOSA_NODE_PATCH is not a JSON object");
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }

  private text(): string {
    let descriptor: number | undefined;
    try {
      descriptor = openSync(this.path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      const stats = fstatSync(descriptor);
      if (!stats.isFile() || stats.uid !== (this.uid ?? stats.uid))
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
}
