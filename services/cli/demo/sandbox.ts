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

const MARKER = "DEMO_SANDBOX";
const START_MS = 2 * MINUTE;

// It waits for its stdin to close, so it also cleans up after a demo that crashed or was killed.
const CLEANUP_SCRIPT = `read -r _
while found=$(grep -lsF "$1" /proc/[0-9]*/environ | cut -d/ -f3) && [ -n "$found" ]; do
  kill -KILL $found; sleep 0.05
done
rm -rf "$2"`;

/**
 * A temporary directory and the processes that work in it. Each inherits a marker variable, by which
 * the cleanup finds them all, even a daemon that a step started.
 */
export class Sandbox {
  readonly directory = temporaryDirectory();
  readonly #id = newId();
  readonly #cleanup: ChildProcess;
  readonly #exits: Promise<unknown>[] = [];

  /** Once `signal` aborts, `start` and `run` throw. */
  constructor(private readonly signal: AbortSignal) {
    mkdirSync(this.path("logs"));
    this.#cleanup = spawn(
      "/bin/sh",
      ["-c", CLEANUP_SCRIPT, "cleanup", `${MARKER}=${this.#id}`, this.directory],
      {
        env: baseEnvironment(),
        stdio: ["pipe", "ignore", "ignore"],
        detached: true,
      },
    );
    this.#watch(this.#cleanup);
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
      const hasFailed = child.exitCode !== null || child.signalCode !== null || performance.now() > giveUpAt;
      const text = readFileSync(logFile, "utf8");
      const match = ready.exec(text);
      if (match) return match;
      if (hasFailed) throw new UserError(`The demo's ${name} did not start.\n${text.trim().slice(-1000)}`);
      await sleep(25, undefined, { signal: this.signal });
    }
  }

  /** Runs a command with its output shown, and returns its exit code. */
  async run(command: string[], env: EnvironmentVariables): Promise<number | null> {
    const child = this.#spawn(command, ["ignore", "inherit", "inherit"], env);
    await once(child, "exit", { signal: this.signal });
    return child.exitCode;
  }

  async close(): Promise<void> {
    this.#cleanup.stdin?.end();
    await Promise.all(this.#exits);
  }

  #spawn([program = "", ...args]: string[], stdio: StdioOptions, env?: EnvironmentVariables): ChildProcess {
    this.signal.throwIfAborted();
    const child = spawn(program, args, {
      cwd: this.directory,
      env: { ...baseEnvironment(), ...env, TMPDIR: this.directory, [MARKER]: this.#id },
      stdio,
      // In its own process group, so that Ctrl-C reaches only the demo.
      detached: true,
    });
    this.#watch(child);
    return child;
  }

  #watch(child: ChildProcess): void {
    this.#exits.push(once(child, "exit").catch(() => {}));
  }
}

function temporaryDirectory(): string {
  try {
    return mkdtempSync(resolve(tmpdir(), "mosa-demo-"));
  } catch (error) {
    throw new UserError(`Cannot make a temporary directory: ${messageOf(error)}`);
  }
}
