import { accessSync, constants, statSync } from "node:fs";
import { resolve } from "node:path";
import { UserError } from "../../protocol/errors.ts";

export type EnvironmentVariables = Readonly<Record<string, string>>;

const SYSTEM_PATH = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

/** What every child starts with: no `MOSA_*`, which may hold tokens, and a PATH with `sbin`, which cron's lacks. */
export function baseEnvironment(): EnvironmentVariables {
  const inherited = Object.entries(process.env).flatMap(([name, value]) =>
    value === undefined || name.startsWith("MOSA_") ? [] : [[name, value] as const],
  );
  const directories = (process.env.PATH ?? "").split(":").filter((entry) => entry.startsWith("/"));
  return { ...Object.fromEntries(inherited), PATH: [...new Set([...directories, ...SYSTEM_PATH])].join(":") };
}

/** Where a shell would find a program. */
export function findProgram(name: string, path = baseEnvironment().PATH, cwd = "/"): string | undefined {
  const directories = name.includes("/") ? [""] : (path ?? "").split(":");
  return directories.map((directory) => resolve(cwd, directory, name)).find(isExecutable);
}

export function requireProgram(name: string, path?: string, cwd?: string): string {
  const found = findProgram(name, path, cwd);
  if (found === undefined) throw new UserError(`cannot start '${name}': no such program`);
  return found;
}

function isExecutable(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
