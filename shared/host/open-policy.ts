import { DiagnosticList } from "../pipeline/diagnostics/list.ts";
import { type PolicySettings, readSettings, SETTINGS_FILE } from "../pipeline/settings/settings.ts";
import type { Outcome } from "../protocol/diagnostic.ts";
import { UserError } from "../protocol/errors.ts";
import { modulePrefix } from "../protocol/policy/module-files.ts";
import { exceededPolicyLimit } from "../protocol/policy/policy-limits.ts";
import type { Files } from "../protocol/policy/policy.ts";
import type { FetchListener } from "./modules/cache.ts";
import type { FoundModule } from "./modules/find.ts";
import { type PathFilter, policyRoot, readPolicyFile, readPolicyFiles } from "./policy-directory.ts";
import { ownPaths } from "./policy-scope.ts";

/** A policy's directory without its modules. */
export interface OwnFiles {
  /** Its real path. */
  readonly root: string;
  readonly own: Files;
  readonly isOwn: PathFilter;
  readonly listed: PolicySettings["modules"];
}

export interface OpenPolicy extends OwnFiles {
  /** All that a revision holds: the policy's own files, and those of its modules. */
  readonly files: Files;
  readonly modules: readonly FoundModule[];
}

/** Reads a policy with its modules, and fetches those that are not in the cache. An editor may pass its own `mosa.yaml`. */
export async function openPolicy(
  directory: string,
  onFetch?: FetchListener,
  unsaved?: Uint8Array,
): Promise<Outcome<OpenPolicy>> {
  const read = await readOwnFiles(directory, unsaved);
  if (!read.ok) return read;
  const { root, own, listed } = read.value;
  if (listed.length === 0) return { ...read, value: { ...read.value, files: own, modules: [] } };
  const found = await (await import("./modules/find.ts")).findModules(root, listed, onFetch);
  if (!found.ok) return found;
  const files = new Map(own);
  for (const module of found.value)
    for (const [path, bytes] of module.files) files.set(modulePrefix(module.name) + path, bytes);
  const exceeded = exceededPolicyLimit(files);
  if (exceeded !== undefined) throw new UserError(exceeded);
  return { ...found, value: { ...read.value, files, modules: found.value } };
}

/** It fails if the settings that choose the files have errors, so that nothing is read that was meant to be ignored. */
export async function readOwnFiles(directory: string, unsaved?: Uint8Array): Promise<Outcome<OwnFiles>> {
  const root = policyRoot(directory);
  const bytes = unsaved ?? readPolicyFile(root, SETTINGS_FILE);
  const diagnostics = new DiagnosticList();
  const settings = await readSettings(bytes && choosesFiles(bytes) ? bytes : undefined, diagnostics);
  if (diagnostics.failed) return { ok: false, diagnostics: diagnostics.all };
  const isOwn = ownPaths(root, settings);
  const own = readPolicyFiles(root, isOwn);
  return { ok: true, value: { root, own, isOwn, listed: settings.modules }, diagnostics: [] };
}

/** Any other settings are left for the pipeline to parse. The zero bytes are those of UTF-16. */
function choosesFiles(settings: Uint8Array): boolean {
  return /modules|ignore/.test(Buffer.from(settings).toString("latin1").replaceAll("\0", ""));
}
