import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { codeOf, messageOf } from "../../../shared/protocol/errors.ts";

export class GitError extends Error {}

/** Git sets these for its hooks. They name the hook's repository, whichever directory is asked about. */
const REPOSITORY_VARIABLES = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

// A policy's own files could pose as a bare repository, whose configuration names programs to run.
const OPTIONS = ["-c", "safe.bareRepository=explicit", "-c", "core.fsmonitor=false", "--no-replace-objects"];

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
  const ended = spawnGit(directory, ["rev-parse", "--quiet", "--verify", "HEAD^{commit}"]);
  const hasNone = ended.error
    ? codeOf(ended.error) === "ENOENT"
    : ended.status === 1 || ended.stderr.includes("not a git repository");
  return hasNone ? undefined : outputOf(ended).trim();
}

function outputOf({ error, status, stdout, stderr }: SpawnSyncReturns<string>): string {
  if (status === 0) return stdout;
  throw new GitError(error ? messageOf(error) : stderr.replace(/^fatal: |\n[^]*/g, ""));
}

function spawnGit(cwd: string, args: readonly string[], input?: string): SpawnSyncReturns<string> {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), LC_ALL: "C" };
  return spawnSync("git", [...OPTIONS, ...args], { cwd, env, input, encoding: "utf8", maxBuffer: Infinity });
}
