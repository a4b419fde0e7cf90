import { relative } from "node:path";
import { gitDirectoryOf, trackedPaths } from "./repository.ts";

/** The names in a directory that a checkout, there or above it, tracks. A submodule's `.git` is a file, and counts too. */
export async function trackedNames(directory: string, checkout: string): Promise<string[]> {
  if (gitDirectoryOf(checkout) === undefined) return [];
  const below = relative(checkout, directory);
  const prefix = below && `${below}/`;
  const paths = (await trackedPaths(checkout)).filter((path) => path.startsWith(prefix));
  return [".git", ...paths.map((path) => path.slice(prefix.length))];
}
