import { type ChildProcess, spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { baseEnvironment, type EnvironmentVariables } from "../../../shared/host/process/environment.ts";
import { MINUTE } from "../../../shared/protocol/duration.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";

const MARK = "DEMO_SANDBOX";
const START_MS = 2 * MINUTE;

// It acts when its input closes, so it also cleans up after a demo that crashed or was killed.
const JANITOR = `read -r _
while found=$(grep -lsF "$1" /proc/[0-9]*/environ | cut -d/ -f3) && [ -n "$found" ]; do
  kill -KILL $found; sleep 0.05
done
rm -rf "$2"`;

/**
 * A temporary directory and the processes that work in it. Each inherits a mark in its environment, by which
 * even a daemon that a step started is found at the end.
 */
export class Sandbox {
  readonly directory = temporaryDirectory();
  readonly #id = newId();
  readonly #janitor: ChildProcess;
  readonly #endings: Promise<unknown>[] = [];

  /** Once `signal` aborts, whatever is waited for throws. */
  constructor(private readonly signal: AbortSignal) {
    mkdirSync(this.path("logs"));
    this.#janitor = spawn("/bin/sh", ["-c", JANITOR, "janitor", `${MARK}=${this.#id}`, this.directory], {
      env: baseEnvironment(),
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
    this.#watch(this.#janitor);
  }

  path(...parts: string[]): string {
    return join(this.directory, ...parts);
  }

  /** Starts a service, and waits until its log matches `ready`. */
  async start(
    name: string,
    command: string[],
    ready: RegExp,
    env?: EnvironmentVariables,
  ): Promise<RegExpExecArray> {
    const logFile = this.path("logs", `${name}.log`);
    const log = openSync(logFile, "a");
    const child = this.#spawn(command, ["ignore", log, log], env);
    closeSync(log);
    for (const giveUpAt = performance.now() + START_MS; ;) {
      const isHopeless = child.exitCode !== null || child.signalCode !== null || performance.now() > giveUpAt;
      const text = readFileSync(logFile, "utf8");
      const match = ready.exec(text);
      if (match) return match;
      if (isHopeless) throw new UserError(`The demo's ${name} did not start.\n${text.trim().slice(-1000)}`);
      await sleep(25, undefined, { signal: this.signal });
    }
  }

  /** Runs a command in the user's sight, and gives its exit code. */
  async run(command: string[], env: EnvironmentVariables): Promise<number | null> {
    const child = this.#spawn(command, ["ignore", "inherit", "inherit"], env);
    await once(child, "exit", { signal: this.signal });
    return child.exitCode;
  }

  async close(): Promise<void> {
    this.#janitor.stdin?.end();
    await Promise.all(this.#endings);
  }

  #spawn([program = "", ...args]: string[], stdio: StdioOptions, env?: EnvironmentVariables): ChildProcess {
    this.signal.throwIfAborted();
    const child = spawn(program, args, {
      cwd: this.directory,
      env: { ...baseEnvironment(), ...env, TMPDIR: this.directory, [MARK]: this.#id },
      stdio,
      // Ctrl-C is for the demo alone.
      detached: true,
    });
    this.#watch(child);
    return child;
  }

  #watch(child: ChildProcess): void {
    this.#endings.push(once(child, "exit").catch(() => {}));
  }
}

function temporaryDirectory(): string {
  try {
    return mkdtempSync(resolve(tmpdir(), "mosa-demo-"));
  } catch (error) {
    throw new UserError(`Cannot make a temporary directory: ${messageOf(error)}`);
  }
}
