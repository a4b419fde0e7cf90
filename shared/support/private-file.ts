import {
  closeSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { codeOf, messageOf, UserError } from "../protocol/errors.ts";
import { newId } from "../protocol/ids.ts";

// Keys and tokens: files that their owner alone can read, and that are never seen half written.

export function readPrivateFile(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

export function writePrivateFile(path: string, text: string): void {
  if (readPrivateFile(path) !== text) writeAtomically(path, text, renameSync);
}

/** Returns the file's text, creating the file if it is missing. Concurrent callers all get the same text. */
export function ensurePrivateFile(path: string, make: () => string): string {
  const found = readPrivateFile(path);
  if (found !== undefined) return found;
  writeAtomically(path, make(), linkSync);
  return readFileSync(path, "utf8");
}

function writeAtomically(path: string, text: string, publish: (draft: string, path: string) => void): void {
  const draft = `${path}.${newId()}`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    try {
      writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush: true });
      publish(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
    syncDirectory(dirname(path));
  } catch (error) {
    const lostRace = codeOf(error) === "EEXIST" && readPrivateFile(path) !== undefined;
    if (!lostRace) throw new UserError(`Cannot write ${path}: ${messageOf(error)}`);
  }
}

function syncDirectory(path: string): void {
  const directory = openSync(path, "r");
  try {
    fsyncSync(directory);
  } finally {
    closeSync(directory);
  }
}
