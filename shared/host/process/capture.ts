import { MINUTE } from "../../protocol/duration.ts";
import { UserError } from "../../protocol/errors.ts";
import { baseEnvironment, type EnvironmentVariables, requireProgram } from "./environment.ts";

export interface Captured {
  readonly exit: number;
  readonly stdout: string;
  readonly stderr: string;
}

export interface CaptureOptions {
  readonly env?: EnvironmentVariables;
  readonly cwd?: string;
  readonly timeoutMs?: number;
  /** Aborting kills the program. */
  readonly signal?: AbortSignal;
}

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Runs a program in the C locale, and gives what it prints. Throws if it cannot start or does not end by itself. */
export async function capture(
  [program = "", ...args]: readonly string[],
  { env, cwd = "/", timeoutMs = MINUTE, signal }: CaptureOptions = {},
): Promise<Captured> {
  const { execFile } = await import("node:child_process");
  const environment: EnvironmentVariables = { ...baseEnvironment(), LC_ALL: "C", ...env };
  const file = requireProgram(program, environment.PATH, cwd);
  const limits = { timeout: timeoutMs, killSignal: "SIGKILL", maxBuffer: MAX_OUTPUT_BYTES } as const;
  return new Promise((resolve, reject) => {
    execFile(file, args, { env: environment, cwd, signal, ...limits }, (error, stdout, stderr) => {
      const exit = error === null ? 0 : error.code;
      if (typeof exit === "number") resolve({ exit, stdout, stderr });
      else
        reject(
          new UserError(
            `'${program}' ${error?.killed ? "did not answer in time" : `failed: ${error?.message}`}`,
          ),
        );
    }).stdin?.end();
  });
}

/** What a program prints. Any other exit status than those accepted is an error. */
export async function answerOf(
  command: readonly string[],
  { accepted = [0], ...options }: CaptureOptions & { readonly accepted?: readonly number[] | undefined } = {},
): Promise<string> {
  const { exit, stdout, stderr } = await capture(command, options);
  if (accepted.includes(exit)) return stdout;
  throw new UserError(`${command[0]} exited with ${exit}: ${stderr.trim().slice(-500)}`);
}
