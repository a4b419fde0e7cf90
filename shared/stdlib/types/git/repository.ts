import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { Accounts } from "../../../host/files/accounts.ts";
import { readFile } from "../../../host/files/read-file.ts";
import { answerOf } from "../../../host/process/capture.ts";
import { prepareCommand } from "../../../host/process/command.ts";
import type { EnvironmentVariables } from "../../../host/process/environment.ts";
import { ifExists } from "../../../host/files/errors.ts";

const MAX_POINTER_BYTES = 8192;

/** Runs git in a directory, and gives what it prints. */
export type Git = (
  directory: string,
  args: readonly string[],
  accepted?: readonly number[],
) => Promise<string>;

export function gitAs(user: string | undefined, variables: EnvironmentVariables = {}): Git {
  const accounts = new Accounts();
  return async (cwd, args, accepted) => {
    const request = { command: ["git", ...args], cwd, user, env: variables };
    const { argv, env } = await prepareCommand(request, accounts);
    return (await answerOf(argv, { cwd, env, accepted })).replace(/\n$/, "");
  };
}

/** Where git keeps a checkout's data. Undefined if it has no index, as a clone whose files were never checked out. */
export function gitDirectoryOf(checkout: string): string | undefined {
  const dotGit = `${checkout}/.git`;
  const pointer = ifExists(() => lstatSync(dotGit))?.isFile() ? readPointer(dotGit) : undefined;
  const directory =
    pointer === undefined ? dotGit : resolve(realpathSync(checkout), pointer.replace(/^gitdir: /, ""));
  return existsSync(`${directory}/index`) ? directory : undefined;
}

/** The commit that is checked out, or "" on a branch that has none. A detached one costs no process. */
export async function headOf(checkout: string, gitDirectory: string, git: Git): Promise<string> {
  const head = readPointer(`${gitDirectory}/HEAD`) ?? "";
  return /^[0-9a-f]{40,64}$/.test(head)
    ? head
    : git(checkout, ["rev-parse", "--quiet", "--verify", "HEAD"], [0, 1]);
}

/** The tracked paths, with those of submodules, as seen by the user whose repository it is. */
export async function trackedPaths(checkout: string, otherwiseAs?: string): Promise<string[]> {
  const uid = String(statSync(`${checkout}/.git`).uid);
  const git = gitAs((await new Accounts().users.find(uid))?.name ?? otherwiseAs ?? uid);
  const options = ["--git-dir=.git", "-c", "core.fsmonitor=false"];
  return (await git(checkout, [...options, "ls-files", "-z", "--recurse-submodules"]))
    .split("\0")
    .slice(0, -1);
}

function readPointer(path: string): string | undefined {
  return readFile(path, { follow: false, maxBytes: MAX_POINTER_BYTES })?.toString().trim();
}
