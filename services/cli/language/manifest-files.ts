import {
  chmodSync,
  chownSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf, messageOf, UserError } from "../../../shared/protocol/errors.ts";

export function readManifest(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new UserError(
      `Cannot read ${path}: ${codeOf(error) === "ENOENT" ? "it does not exist" : messageOf(error)}.`,
    );
  }
}

/** Replaces the file in one step, so that a full disk loses nothing. Its mode, its owner and links to it stay. */
export function rewriteManifest(path: string, text: string): void {
  const target = realpathSync(path);
  const draft = join(dirname(target), `.${basename(target)}.${process.pid}`);
  try {
    const { mode, uid, gid } = statSync(target);
    writeFileSync(draft, text, { flag: "wx", mode: 0o600, flush: true });
    if (process.geteuid?.() === 0) chownSync(draft, uid, gid);
    chmodSync(draft, mode);
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new UserError(`Cannot write ${path}: ${messageOf(error)}.`);
  }
}
