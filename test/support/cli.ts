import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const MOSA = `${ROOT}dist/mosa.js`;

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface RunOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  stdin?: string | Uint8Array;
}

/** The environment of a child: none of the developer's own settings, and no extra certificates to load. */
export function childEnvironment(extra: RunOptions["env"] = {}) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(MOSA_|NODE_EXTRA_CA_CERTS)/.test(name),
  );
  return { ...Object.fromEntries(inherited), XDG_CONFIG_HOME: `${ROOT}dist/no-config`, ...extra };
}

export function runProgram(program: string, args: string[], options: RunOptions = {}): Promise<Finished> {
  const child = spawn(program, args, { cwd: options.cwd, env: childEnvironment(options.env) });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  // The program may exit without reading its input.
  child.stdin.on("error", () => {}).end(options.stdin);
  return new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
}

/** Runs the built CLI to its end. */
export function mosa(args: string[], options?: RunOptions): Promise<Finished> {
  return runProgram(process.execPath, [MOSA, ...args], options);
}
