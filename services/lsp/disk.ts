import { join, relative } from "node:path";
import { openPolicy } from "../../shared/host/open-policy.ts";
import type { PathFilter } from "../../shared/host/policy-directory.ts";
import type { Diagnostic } from "../../shared/protocol/diagnostic.ts";
import { UserError } from "../../shared/protocol/errors.ts";
import { modulePrefix } from "../../shared/protocol/policy/module-files.ts";
import type { Files } from "../../shared/protocol/policy/policy.ts";
import { realPath } from "./open-file.ts";

/** The directory of a policy, or of one of its modules. */
export interface SourceTree {
  readonly directory: string;
  /** What its files' paths start with in the policy. */
  readonly prefix: string;
  readonly isOwn: PathFilter;
}

/** A policy as it is on disk. */
export interface SavedPolicy {
  /** The modules come first, since one may lie inside the policy. */
  readonly trees: readonly SourceTree[];
  readonly files: Files;
}

/**
 * Reads a policy as `mosa check` does, but by the settings that the editor holds, if any. A file that has not changed
 * since `earlier` keeps its bytes' identity, and so is not parsed again.
 */
export async function readSaved(
  root: string,
  settings: Uint8Array | undefined,
  earlier: Files,
): Promise<SavedPolicy | { readonly problems: readonly Diagnostic[] }> {
  try {
    const opened = await openPolicy(root, refuseFetch, settings);
    if (!opened.ok) return { problems: opened.diagnostics };
    const { files, isOwn, modules } = opened.value;
    const trees = modules.map(({ name, directory, local }) => ({
      directory: realPath(directory),
      prefix: modulePrefix(name),
      isOwn: local?.isOwn ?? ((path: string) => files.has(modulePrefix(name) + path)),
    }));
    return {
      trees: [...trees, { directory: root, prefix: "", isOwn }],
      files: new Map([...files].map(([path, bytes]) => [path, sameAs(earlier.get(path), bytes)])),
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { problems: [{ severity: "error", code: "unreadable-policy", message: error.message }] };
  }
}

/** Opening a file must not make git contact whatever address the policy names. */
function refuseFetch(): never {
  throw new UserError("It has not been fetched yet. Run 'mosa check' once, and save a file.");
}

export function sameAs(earlier: Uint8Array | undefined, bytes: Uint8Array): Uint8Array {
  return earlier !== undefined && Buffer.compare(earlier, bytes) === 0 ? earlier : bytes;
}

/** A file's path in the policy, if it is or would be a part of it. */
export function pathIn(trees: readonly SourceTree[], location: string): string | undefined {
  for (const { directory, prefix, isOwn } of trees) {
    const path = relative(directory, location);
    if (path !== "" && !path.startsWith("../") && isOwn(path)) return prefix + path;
  }
  return undefined;
}

/** Undefined for a file of the standard library. */
export function locationIn(trees: readonly SourceTree[], path: string): string | undefined {
  const tree = path.startsWith("<") ? undefined : trees.find(({ prefix }) => path.startsWith(prefix));
  return tree && join(tree.directory, path.slice(tree.prefix.length));
}
