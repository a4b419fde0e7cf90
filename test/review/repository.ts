import { execFileSync } from "node:child_process";
import { childEnvironment } from "../support/cli.ts";
import { type FileTree, writeTree } from "../support/files.ts";

/** Git without the developer's own configuration. */
const ENV = childEnvironment({
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "Ada Lovelace",
  GIT_AUTHOR_EMAIL: "ada@example.com",
  GIT_COMMITTER_NAME: "Charles Babbage",
  GIT_COMMITTER_EMAIL: "charles@example.com",
});

export function git(cwd: string, ...args: string[]) {
  const options = { cwd, env: ENV, encoding: "utf8", stdio: "pipe" } as const;
  return execFileSync("git", ["-c", "protocol.file.allow=always", ...args], options).trim();
}

/** Writes files into a repository, which is made if need be, and commits all that is there. Returns the commit's id. */
export function commit(directory: string, subject: string, files: FileTree = {}) {
  git(writeTree(directory, files), "init", "--initial-branch=main");
  git(directory, "add", "--all");
  git(directory, "commit", "--allow-empty", "--message", subject);
  return git(directory, "rev-parse", "HEAD");
}
