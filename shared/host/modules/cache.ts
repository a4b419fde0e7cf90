import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { messageOf, UserError } from "../../protocol/errors.ts";
import { sha256 } from "../../protocol/hash.ts";
import type { Files } from "../../protocol/policy/policy.ts";
import { isPartOfPolicy, readPolicyFiles } from "../policy-directory.ts";
import { LOCK_FILE } from "../policy-scope.ts";
import { contentHash } from "./content.ts";
import type { GitPin } from "./lock.ts";

/** Is told before a module is fetched, which may take a while. */
export type FetchListener = (name: string, address: string) => void;

/** The files that a pin stands for: from the cache, or else fetched and put there. */
export async function pinnedFiles(
  name: string,
  pin: GitPin,
  policyRoot: string,
  onFetch?: FetchListener,
): Promise<Files> {
  const entry = entryFor(pin);
  if (existsSync(entry)) return readCopy(entry, pin);
  onFetch?.(name, pin.git);
  const { download, withRepository } = await import("./download.ts");
  const files = await withRepository(pin.git, policyRoot, (repository) =>
    download(repository, pin, pin.commit),
  );
  const hash = contentHash(files);
  if (hash !== pin.hash) {
    throw new UserError(
      `Commit ${pin.commit.slice(0, 12)} has the content ${hash}, but ${LOCK_FILE} pins ${pin.hash}. Restore the lock, or run 'mosa module update ${name}'.`,
    );
  }
  addToCache(pin, files);
  return files;
}

/** Reads a directory that must hold just what a pin stands for. */
export function readCopy(directory: string, { hash }: GitPin): Files {
  const files = readPolicyFiles(directory, isPartOfPolicy, "module");
  if (contentHash(files) === hash) return files;
  throw new UserError(
    `${directory} differs from what ${LOCK_FILE} pins. Delete that directory, and the module is fetched again.`,
  );
}

/** An entry appears whole or not at all, so any number of commands may share the cache. */
export function addToCache(pin: GitPin, files: Files): void {
  const entry = entryFor(pin);
  if (existsSync(entry)) return;
  let draft: string | undefined;
  try {
    mkdirSync(dirname(entry), { recursive: true, mode: 0o700 });
    draft = mkdtempSync(join(dirname(entry), ".draft-"));
    for (const [path, bytes] of files) {
      mkdirSync(dirname(join(draft, path)), { recursive: true });
      writeFileSync(join(draft, path), bytes, { mode: 0o444 });
    }
    renameSync(draft, entry);
  } catch (error) {
    if (draft !== undefined) rmSync(draft, { recursive: true, force: true });
    if (!existsSync(entry))
      throw new UserError(`Cannot write to the cache: ${messageOf(error)}. XDG_CACHE_HOME says where it is.`);
  }
}

/** The commit is part of the name, so a lock whose commit and hash do not belong together fails with any cache. */
export function entryFor({ commit, dir = "", hash }: GitPin): string {
  const { XDG_CACHE_HOME: chosen = "" } = process.env;
  const cache = isAbsolute(chosen) ? chosen : join(homedir(), ".cache");
  return join(cache, "mosa", "modules", `${commit}-${sha256(`${hash} ${dir}`).slice(0, 16)}`);
}
