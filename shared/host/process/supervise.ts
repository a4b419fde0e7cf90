import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { SECOND } from "../../protocol/duration.ts";
import { codeOf, messageOf, UserError } from "../../protocol/errors.ts";
import { type PreparedCommand, shellQuote } from "./command.ts";
import { baseEnvironment, requireProgram } from "./environment.ts";
import { signalGroup } from "./identity.ts";

/** How long a process has between SIGTERM and SIGKILL. */
const GRACE_MS = 3 * SECOND;

export interface SuperviseOptions {
  /** A descriptor to read the input from. */
  readonly stdin: number | undefined;
  /** A descriptor that the exit status is written to, even if this process is gone by then. */
  readonly status: number;
  /** Aborting ends the whole process group. */
  readonly signal: AbortSignal;
  /** The command starts only once this has returned. */
  onSpawn(pid: number): void;
  onOutput(chunk: Buffer): void;
}

/**
 * The script of a shell that runs the command for Mosa, so that either can outlive the other.
 * - It waits for a line on descriptor 4, so no command runs before its process id is recorded.
 * - It ends the output with a mark and the exit status, so Mosa need not wait for a daemon that keeps the pipe open.
 * - If Mosa dies, the first `cat` fails and the second discards the output, so the command gets no SIGPIPE.
 */
function supervisorScript(mark: string): string {
  const cat = shellQuote(requireProgram("cat"));
  return `read -r _ <&4 || exit; exec 4<&-; trap : TERM
{ trap : TERM; (exec "$@") 2>&1 3>&-; set -- $?; echo $1 >&3; printf '\\0%s%03d' ${mark} $1; } |
{ trap '' TERM; ${cat}; exec ${cat} >/dev/null; } 3>&-`;
}

/** Runs a command in its own process group. Gives its exit status, or undefined if its supervisor was killed too. */
export async function supervise(
  command: PreparedCommand,
  options: SuperviseOptions,
): Promise<number | undefined> {
  const { signal } = options;
  signal.throwIfAborted();
  const mark = randomUUID();
  const { child, pid } = await start(command, options, mark);
  let killer: NodeJS.Timeout | undefined;
  function stop(): void {
    signalGroup(pid, "SIGTERM");
    killer = setTimeout(() => child.stdout?.destroy(), GRACE_MS);
  }
  signal.addEventListener("abort", stop);
  try {
    options.onSpawn(pid);
    (child.stdio[4] as Writable).on("error", () => {}).end("\n");
    return await readUntilMark(child, mark, options);
  } finally {
    signal.removeEventListener("abort", stop);
    clearTimeout(killer);
    if (signal.aborted) signalGroup(pid, "SIGKILL");
    for (const stream of child.stdio) stream?.destroy();
    child.unref();
  }
}

async function start(
  { argv, env, cwd }: PreparedCommand,
  { stdin, status }: SuperviseOptions,
  mark: string,
): Promise<{ child: ChildProcess; pid: number }> {
  const script = supervisorScript(mark);
  try {
    const child = spawn("/bin/sh", ["-c", script, "mosa", ...argv], {
      env: { ...baseEnvironment(), ...env },
      cwd,
      detached: true,
      stdio: [stdin ?? "ignore", "pipe", "ignore", status, "pipe"],
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    return { child, pid: child.pid };
  } catch (error) {
    throw new UserError(
      `cannot start: ${codeOf(error) === "E2BIG" ? "the command or its environment is too long" : messageOf(error)}`,
    );
  }
}

function readUntilMark(
  { stdout }: ChildProcess,
  mark: string,
  options: SuperviseOptions,
): Promise<number | undefined> {
  const marker = Buffer.from(`\0${mark}`);
  const trailer = marker.length + 3;
  let held: Buffer = Buffer.alloc(0);
  return new Promise((resolve) => {
    stdout?.on("error", () => {}).on("close", () => resolve(undefined));
    stdout?.on("data", (chunk: Buffer) => {
      const data = held.length === 0 ? chunk : Buffer.concat([held, chunk]);
      const at = data.indexOf(marker);
      const cut = at >= 0 ? at : data.indexOf(0, Math.max(0, data.length - marker.length));
      held = data.subarray(cut < 0 ? data.length : cut);
      options.onOutput(data.subarray(0, data.length - held.length));
      if (at < 0 || held.length < trailer) return;
      resolve(Number(held.subarray(marker.length, trailer).toString()));
      stdout.destroy();
    });
  });
}
