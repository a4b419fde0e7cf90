import { statSync } from "node:fs";
import { UserError } from "../../protocol/errors.ts";
import type { Account, Accounts } from "../files/accounts.ts";
import { type EnvironmentVariables, findProgram, requireProgram } from "./environment.ts";

/** A command as a policy states it, with its secrets filled in. */
export interface CommandSpec {
  readonly command: string | readonly string[];
  /** Words to add to the command. */
  readonly batch?: readonly string[] | undefined;
  readonly env?: EnvironmentVariables | undefined;
  readonly cwd?: string | undefined;
  readonly user?: string | undefined;
}

/** A command that is known to be able to start. */
export interface PreparedCommand {
  readonly argv: readonly string[];
  /** Added to the base environment. */
  readonly env: EnvironmentVariables;
  readonly cwd: string;
}

export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export function exportStatements(env: EnvironmentVariables): string {
  return Object.entries(env)
    .map(([name, value]) => `export ${shellQuote(`${name}=${value}`)};`)
    .join(" ");
}

/** Bash, or sh where there is none. Without --norc, bash reads ~/.bashrc when its input is a socket. */
export function shellCommand(): string[] {
  const bash = findProgram("bash");
  return bash === undefined ? ["/bin/sh"] : [bash, "--norc"];
}

/** Throws unless the directory and every word and variable are ones that a process can be given. */
export function checkCommand({ command, batch = [], env = {}, cwd }: CommandSpec): void {
  if ([command, batch, Object.values(env)].flat().some((word) => word.includes("\0"))) {
    throw new UserError("cannot start: the command or its environment holds a NUL character");
  }
  const invalid = Object.keys(env).find((name) => !/^[A-Za-z_]\w*$/.test(name));
  if (invalid !== undefined)
    throw new UserError(`cannot start: '${invalid}' is no name for an environment variable`);
  if (
    cwd !== undefined &&
    !(cwd.startsWith("/") && statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
  ) {
    throw new UserError(
      `cannot start in ${cwd}: ${cwd.startsWith("/") ? "no such directory" : "not an absolute path"}`,
    );
  }
}

export async function prepareCommand(spec: CommandSpec, accounts: Accounts): Promise<PreparedCommand> {
  checkCommand(spec);
  const { env = {}, cwd = "/", user } = spec;
  const direct = { argv: argvOf(spec), env, cwd };
  return user === undefined ? direct : asUser(direct, await accounts.users.require(user));
}

function argvOf({ command, batch = [], env, cwd }: CommandSpec): readonly string[] {
  if (typeof command !== "string") {
    requireProgram(command[0] ?? "", env?.PATH, cwd);
    return [...command, ...batch];
  }
  const shell = [...shellCommand(), "-c", "--"];
  return batch.length === 0 ? [...shell, command] : [...shell, `${command.trimEnd()} "$@"`, "mosa", ...batch];
}

/**
 * The step's variables take effect only once root is given up: a PATH or LD_LIBRARY_PATH may name the user's
 * own directories. They are passed in a variable, because anyone can read a command line.
 */
function asUser({ argv, env, cwd }: PreparedCommand, { name, id, fields }: Account): PreparedCommand {
  const [, , , gid = "", , home = "/"] = fields;
  const userEnv = { HOME: home, USER: name, LOGNAME: name, ...env };
  if (id === process.geteuid?.()) return { argv, env: userEnv, cwd };
  if (process.geteuid?.() !== 0) throw new UserError(`cannot run as '${name}': only root can`);
  const dropPrivileges = [
    requireProgram("setpriv"),
    `--reuid=${id}`,
    `--regid=${gid}`,
    "--init-groups",
    "--",
  ];
  const setUp = ["/bin/sh", "-c", 'eval "$MOSA_EXPORTS"; unset MOSA_EXPORTS; exec "$@"', "mosa"];
  return {
    argv: [...dropPrivileges, ...setUp, ...argv],
    env: { MOSA_EXPORTS: exportStatements(userEnv) },
    cwd,
  };
}
