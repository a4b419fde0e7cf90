import { statSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import type { Account, Accounts } from "../files/accounts.ts";
import { type Environment, findProgram, requireProgram } from "./environment.ts";

/** A command as a policy states it, with its secrets filled in. */
export interface Request {
  readonly command: string | readonly string[];
  /** Words to add to the command. */
  readonly batch?: readonly string[] | undefined;
  readonly env?: Environment | undefined;
  readonly cwd?: string | undefined;
  readonly user?: string | undefined;
}

/** A command that is known to be able to start. */
export interface Invocation {
  readonly argv: readonly string[];
  /** Added to the base environment. */
  readonly env: Environment;
  readonly cwd: string;
}

export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export function exportStatements(env: Environment): string {
  return Object.entries(env)
    .map(([name, value]) => `export ${shellQuote(`${name}=${value}`)};`)
    .join(" ");
}

/** Bash, or sh where there is none. Bash would read ~/.bashrc if it took its input for a network's. */
export function shellCommand(): string[] {
  const bash = findProgram("bash");
  return bash === undefined ? ["/bin/sh"] : [bash, "--norc"];
}

/** Throws unless the directory and every word and variable are ones that a process can be given. */
export function checkRequest({ command, batch = [], env = {}, cwd }: Request): void {
  if ([command, batch, Object.values(env)].flat().some((word) => word.includes("\0"))) {
    throw new UserError("cannot start: the command or its environment holds a NUL character");
  }
  const odd = Object.keys(env).find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (odd !== undefined) throw new UserError(`cannot start: '${odd}' is no name for an environment variable`);
  if (
    cwd !== undefined &&
    !(cwd.startsWith("/") && statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
  ) {
    throw new UserError(
      `cannot start in ${cwd}: ${cwd.startsWith("/") ? "no such directory" : "not an absolute path"}`,
    );
  }
}

export async function prepareInvocation(request: Request, accounts: Accounts): Promise<Invocation> {
  checkRequest(request);
  const { env = {}, cwd = "/", user } = request;
  const direct = { argv: argvOf(request), env, cwd };
  return user === undefined ? direct : asUser(direct, await accounts.users.require(user));
}

function argvOf({ command, batch = [], env, cwd }: Request): readonly string[] {
  if (typeof command !== "string") {
    requireProgram(command[0] ?? "", env?.PATH, cwd);
    return [...command, ...batch];
  }
  const shell = [...shellCommand(), "-c", "--"];
  return batch.length === 0 ? [...shell, command] : [...shell, `${command.trimEnd()} "$@"`, "mosa", ...batch];
}

/**
 * The step's variables take effect only once root is given up: a PATH or LD_LIBRARY_PATH may name the user's
 * own directories. They travel in a variable, because anyone can read a command line.
 */
function asUser({ argv, env, cwd }: Invocation, { name, id, fields }: Account): Invocation {
  const [, , , gid = "", , home = "/"] = fields;
  const personal = { HOME: home, USER: name, LOGNAME: name, ...env };
  if (id === process.geteuid?.()) return { argv, env: personal, cwd };
  if (process.geteuid?.() !== 0) throw new UserError(`cannot run as '${name}': only root can`);
  const become = [requireProgram("setpriv"), `--reuid=${id}`, `--regid=${gid}`, "--init-groups", "--"];
  const setUp = ["/bin/sh", "-c", 'eval "$MOSA_EXPORTS"; unset MOSA_EXPORTS; exec "$@"', "mosa"];
  return { argv: [...become, ...setUp, ...argv], env: { MOSA_EXPORTS: exportStatements(personal) }, cwd };
}
