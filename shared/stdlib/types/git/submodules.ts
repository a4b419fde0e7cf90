import { existsSync } from "node:fs";
import { type Git, gitDirectoryOf, headOf } from "./repository.ts";

const SUBMODULE_ENTRY = /(?:^|\0)160000 (\w+) 0\t([^\0]+)/g;
const NO_SUCH_SETTING = 1;

/** The submodules, at any depth, that are missing or are not at the commit that their parent records. */
export async function staleSubmodules(checkout: string, git: Git): Promise<string[]> {
  if (!existsSync(`${checkout}/.gitmodules`)) return [];
  const index = await git(checkout, ["ls-files", "--stage", "-z"]);
  const stale: string[] = [];
  let updated: Set<string> | undefined;
  for (const [, commit, path = ""] of index.matchAll(SUBMODULE_ENTRY)) {
    const submodule = `${checkout}/${path}`;
    const gitDirectory = gitDirectoryOf(submodule);
    if (gitDirectory !== undefined && (await headOf(submodule, gitDirectory, git)) === commit)
      stale.push(...(await staleSubmodules(submodule, git)).map((inner) => `${path}/${inner}`));
    else if ((updated ??= await updatedPaths(checkout, git)).has(path)) stale.push(path);
  }
  return stale;
}

/** The paths that `git submodule update` acts on: those of .gitmodules, but for any with `update = none`. */
async function updatedPaths(checkout: string, git: Git): Promise<Set<string>> {
  const settings = new Map<string, string>();
  for (const source of ["--file=.gitmodules", "--local"]) {
    const args = ["config", source, "--null", "--get-regexp", "^submodule\\."];
    for (const setting of (await git(checkout, args, [0, NO_SUCH_SETTING])).split("\0")) {
      const [key = "", value = ""] = setting.split("\n");
      settings.set(key, value);
    }
  }
  const isUpdated = (key: string): boolean => settings.get(key.replace(/path$/, "update")) !== "none";
  return new Set(
    [...settings].flatMap(([key, path]) => (key.endsWith(".path") && isUpdated(key) ? path : [])),
  );
}
