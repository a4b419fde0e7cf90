import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { realpathSync } from "node:fs";
import { codeOf, messageOf } from "../../../shared/protocol/errors.ts";

export class GitError extends Error {}

/** Git sets these for its hooks. They name the hook's repository, whichever directory is asked about. */
const REPOSITORY_VARIABLES = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

/** What git prints in a directory. */
export function git(directory: string, args: readonly string[], input?: string): string {
  return outputOf(spawnGit(directory, args, input));
}

/** The entries of a listing that was asked for with `-z`. */
export function gitList(directory: string, args: readonly string[]): string[] {
  return git(directory, args).split("\0").slice(0, -1);
}

/** The commit that is checked out. There is none without git, outside a repository, or before the first commit. */
export function headOf(directory: string): string | undefined {
  const found = spawnGit(directory, ["rev-parse", "--absolute-git-dir"]);
  if (found.error ? codeOf(found.error) === "ENOENT" : found.stderr.includes("not a git repository"))
    return undefined;
  // Committed files can pose as a bare repository, whose configuration names programs for git to run.
  const repository = outputOf(found).slice(0, -1);
  if (`${realpathSync(directory)}/`.startsWith(`${repository}/`))
    throw new GitError(`${repository} is a bare repository, and no checkout`);
  const head = spawnGit(directory, ["rev-parse", "--quiet", "--verify", "HEAD^{commit}"]);
  return head.status === 1 ? undefined : outputOf(head).trim();
}

function outputOf({ error, status, stdout, stderr }: SpawnSyncReturns<string>): string {
  if (status === 0) return stdout;
  throw new GitError(error ? messageOf(error) : stderr.replace(/^fatal: |\n[^]*/g, ""));
}

function spawnGit(cwd: string, args: readonly string[], input?: string): SpawnSyncReturns<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), LC_ALL: "C" };
  return spawnSync("git", ["--no-replace-objects", ...args], {
    cwd,
    env,
    input,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
}
