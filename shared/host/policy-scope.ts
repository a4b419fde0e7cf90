import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { isIgnored } from "../pipeline/settings/ignore.ts";
import { type PolicySettings, SETTINGS_FILE } from "../pipeline/settings/settings.ts";
import { isPartOfPolicy, type PathFilter } from "./policy-directory.ts";

export const LOCK_FILE = "mosa.lock";

/** Which paths below a root are its own: not ignored, and in none of its modules' directories. */
export function ownPaths(root: string, { ignore, modules }: PolicySettings): PathFilter {
  const directories = modules.flatMap(({ source }) => {
    if (!("path" in source)) return [];
    const location = resolve(root, source.path);
    const spellings = existsSync(location) ? [location, realpathSync(location)] : [location];
    return spellings.flatMap((each) => prefixWithin(root, each) ?? []);
  });
  return (path) =>
    path === SETTINGS_FILE ||
    path === LOCK_FILE ||
    (isPartOfPolicy(path) && !isIgnored(ignore, path) && !directories.some((each) => path.startsWith(each)));
}

/** The path of a directory from a root, with a final slash. Undefined unless it lies below that root. */
export function prefixWithin(root: string, directory: string): string | undefined {
  const prefix = `${relative(root, directory)}/`;
  return prefix === "/" || prefix.startsWith("../") ? undefined : prefix;
}
