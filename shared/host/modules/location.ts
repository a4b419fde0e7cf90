import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import type { PathSource } from "../../pipeline/settings/modules.ts";
import { UserError } from "../../protocol/errors.ts";
import { MODULES_DIRECTORY } from "../../protocol/policy/module-files.ts";
import { leadsToDirectory } from "../policy-directory.ts";
import { prefixWithin } from "../policy-scope.ts";

/** The directory in which an export has put a module. Where there is one, it stands in for the module's source. */
export function exportedCopy(policyRoot: string, name: string): string | undefined {
  const directory = join(policyRoot, MODULES_DIRECTORY, name);
  return existsSync(directory) ? directory : undefined;
}

/** The real directory that a module with a path is read from. */
export function directoryOf(policyRoot: string, name: string, source: PathSource): string {
  const location = exportedCopy(policyRoot, name) ?? resolve(policyRoot, source.path);
  if (!leadsToDirectory(location))
    throw new UserError(`There is no directory ${location}. A module's path starts at the policy's root.`);
  const directory = realpathSync(location);
  if (directory === policyRoot) throw new UserError("Its path is the policy's own directory.");
  return directory;
}

/** A directory inside the policy is versioned with it, and so has no pin. */
export function needsPin(policyRoot: string, directory: string): boolean {
  return prefixWithin(policyRoot, directory) === undefined;
}
