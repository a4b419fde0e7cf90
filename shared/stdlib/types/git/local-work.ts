import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Git } from "./repository.ts";

/**
 * The paths in a checkout that hold what its repository lacks, also within submodules. Ignored files and hooks count. For commits,
 * stashes and other working trees, it is `.git`.
 */
export async function localWork(checkout: string, git: Git): Promise<string[]> {
  const list = async (...args: string[]): Promise<string[]> =>
    (await git(checkout, [...args, "-z"])).split("\0").slice(0, -1);
  const status = ["status", "--porcelain", "--no-renames", "--ignore-submodules=all"];
  const changes = await list(
    "--no-optional-locks",
    ...status,
    "--untracked-files=normal",
    "--ignored=matching",
  );
  const tracked = await list("ls-files", "-v", "--stage");
  const pathIn = (entry: string): string => join(checkout, entry.slice(entry.indexOf("\t") + 1));
  const work = [
    ...changes.filter((entry) => !/^( D|D ) /.test(entry)).map((entry) => join(checkout, entry.slice(3))),
    // The flags skip-worktree and assume-unchanged hide edits.
    ...tracked.filter((entry) => /^[Sa-z]/.test(entry)).map(pathIn),
    ...((await hasLocalHistory(checkout, git)) ? [join(checkout, ".git")] : []),
    ...ownHooks(checkout),
  ];
  for (const submodule of tracked.filter((entry) => entry.startsWith("160000", 2)).map(pathIn))
    if (existsSync(join(submodule, ".git"))) work.push(...(await localWork(submodule, git)));
  return work;
}

function ownHooks(checkout: string): string[] {
  const directory = join(checkout, ".git/hooks");
  const names = existsSync(directory) ? readdirSync(directory) : [];
  return names.filter((name) => !name.endsWith(".sample")).map((name) => join(directory, name));
}

async function hasLocalHistory(checkout: string, git: Git): Promise<boolean> {
  if ((await git(checkout, ["worktree", "list"])).includes("\n")) return true;
  const unpushed = async (...published: string[]): Promise<boolean> => {
    const known = ["--not", "--remotes", "--glob=refs/mosa", ...published];
    return (await git(checkout, ["rev-list", "-1", "--ignore-missing", "--all", ...known, "--"])) !== "";
  };
  if (!(await unpushed())) return false;
  // Only the repository can tell its own tags from local ones.
  const listing = await git(checkout, ["ls-remote", "--heads", "--tags", "origin"]).catch(() => "");
  return unpushed(...new Set(listing.match(/^[0-9a-f]+/gm)));
}
