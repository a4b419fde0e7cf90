import { DiagnosticList } from "../../pipeline/diagnostics/list.ts";
import { type PolicySettings, readSettings, SETTINGS_FILE } from "../../pipeline/settings/settings.ts";
import { UserError } from "../../protocol/errors.ts";
import { sha256 } from "../../protocol/hash.ts";
import { isManifest } from "../../protocol/policy/policy-limits.ts";
import type { Files } from "../../protocol/policy/policy.ts";
import { type PathFilter, readPolicyFile, readPolicyFiles } from "../policy-directory.ts";
import { LOCK_FILE, ownPaths, prefixWithin } from "../policy-scope.ts";

// Locks hold hashes of what this file selects, so a change to the selection or to the hash would break them.

const TESTS = "tests/";

export interface ModuleContent {
  readonly files: Files;
  readonly isOwn: PathFilter;
}

/** Reads a module's directory. A policy inside it, such as an example of its use, is no part of it. */
export async function readModuleDirectory(root: string, policyRoot?: string): Promise<ModuleContent> {
  const belongs = modulePaths(root, await moduleSettings(readPolicyFile(root, SETTINGS_FILE, "module")));
  const policy = policyRoot && prefixWithin(root, policyRoot);
  const isOwn: PathFilter = (path) => belongs(path) && !(policy && path.startsWith(policy));
  const files = readPolicyFiles(root, isOwn, "module");
  if (files.has(SETTINGS_FILE) || [...files.keys()].some(isManifest)) return { files, isOwn };
  throw new UserError(`It holds no manifest and no ${SETTINGS_FILE}. Is that the right directory?`);
}

export function modulePaths(root: string, settings: PolicySettings): PathFilter {
  const isOwn = ownPaths(root, settings);
  return (path) => isOwn(path) && path !== LOCK_FILE && !path.startsWith(TESTS);
}

export async function moduleSettings(bytes: Uint8Array | undefined): Promise<PolicySettings> {
  const diagnostics = new DiagnosticList();
  const settings = await readSettings(bytes, diagnostics);
  const [first] = diagnostics.all;
  if (first === undefined) return settings;
  const where = first.place ? `${SETTINGS_FILE}:${first.place.line}:${first.place.column}` : SETTINGS_FILE;
  throw new UserError(`${where}: ${first.message} ${first.suggestion ?? ""}`.trimEnd());
}

/** It depends on paths and contents alone, and so not on modes, times or links. */
export function contentHash(files: Files): string {
  const lines = [...files].map(([path, bytes]) => `${JSON.stringify(path)} ${sha256(bytes)}\n`);
  return `sha256:${sha256(lines.sort().join(""))}`;
}

/** Says which module an error is about. */
export async function concerning<T>(name: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof UserError ? new UserError(`Module ${name}: ${error.message}`) : error;
  }
}
