import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { Accounts } from "../../../host/files/accounts.ts";
import {
  checkCommand,
  type CommandSpec,
  exportStatements,
  prepareCommand,
  shellCommand,
  shellQuote,
} from "../../../host/process/command.ts";
import { timerLength } from "../../../host/process/deadline.ts";
import { baseEnvironment } from "../../../host/process/environment.ts";
import { signalGroup } from "../../../host/process/identity.ts";
import { formatDuration, MINUTE } from "../../../protocol/duration.ts";
import { UserError } from "../../../protocol/errors.ts";
import type { ProbeContext } from "../../descriptors/probe.ts";

const MAX_SHELLS = 2;
const DEFAULT_GUARD_TIMEOUT_MS = 5 * MINUTE;

export type GuardCommand = CommandSpec & { readonly timeoutMs?: number };

export async function observeCommand(
  command: GuardCommand,
  context: ProbeContext,
): Promise<{ succeeds: boolean }> {
  return { succeeds: await context.once(openShells).succeeds(command) };
}

function openShells(context: ProbeContext): GuardShells {
  const shells = new GuardShells(context.signal);
  context.defer(() => shells.close());
  return shells;
}

/** Runs guards as subshells of long-lived shells: forking a small shell is far cheaper than forking Node. */
class GuardShells {
  private readonly accounts = new Accounts();
  private readonly idle: Shell[] = [];
  private readonly waiting: (() => void)[] = [];
  private busy = 0;

  constructor(private readonly signal: AbortSignal | undefined) {}

  async succeeds(spec: GuardCommand): Promise<boolean> {
    const script = await this.scriptOf(spec);
    if (this.busy < MAX_SHELLS) this.busy++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      this.signal?.throwIfAborted();
      const shell = this.idle.pop() ?? new Shell(this.signal);
      const exit = await shell.run(script, spec.timeoutMs ?? DEFAULT_GUARD_TIMEOUT_MS);
      this.idle.push(shell);
      if (exit === undefined) throw new UserError(`cannot start in ${spec.cwd}: permission denied`);
      return exit === 0;
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.busy--;
    }
  }

  close(): void {
    for (const shell of this.idle.splice(0)) shell.close();
  }

  private async scriptOf(spec: CommandSpec): Promise<string> {
    const { command, env = {}, cwd = "/", user } = spec;
    if (typeof command === "string" && user === undefined) {
      checkCommand(spec);
      return subshell(cwd, `${exportStatements(env)} eval ${shellQuote(` ${command}`)}`);
    }
    const prepared = await prepareCommand(spec, this.accounts);
    return subshell(cwd, `${exportStatements(prepared.env)} exec ${prepared.argv.map(shellQuote).join(" ")}`);
  }
}

/** Prints the exit status of the body, or a dash if the directory cannot be entered. */
function subshell(cwd: string, body: string): string {
  return `if cd ${shellQuote(cwd)}; then (${body}) </dev/null >/dev/null; echo $?; else echo -; fi\n`;
}

class Shell {
  private readonly child: ChildProcessByStdio<Writable, Readable, null>;
  private pending: { resolve(answer: string): void; reject(error: Error): void } | undefined;
  private readonly cancel = (): void => this.fail("was cancelled");

  constructor(private readonly signal: AbortSignal | undefined) {
    const [program = "", ...args] = shellCommand();
    this.child = spawn(program, args, {
      env: baseEnvironment(),
      cwd: "/",
      detached: true,
      stdio: ["pipe", "pipe", "ignore"],
    });
    this.child.on("error", (error) => this.fail(`cannot start: ${error.message}`));
    this.child.on("exit", () => this.fail("killed the shell that it ran in"));
    this.child.stdin.on("error", () => this.fail("lost the shell that it ran in"));
    this.child.stdout.on("data", (answer: Buffer) => this.pending?.resolve(answer.toString()));
    signal?.addEventListener("abort", this.cancel);
  }

  async run(script: string, timeoutMs: number): Promise<number | undefined> {
    const timer = setTimeout(
      () => this.fail(`timed out after ${formatDuration(timeoutMs)}`),
      timerLength(timeoutMs),
    );
    try {
      const answer = await new Promise<string>((resolve, reject) => {
        this.pending = { resolve, reject };
        this.child.stdin.write(script);
      });
      return answer.startsWith("-") ? undefined : Number(answer);
    } finally {
      this.pending = undefined;
      clearTimeout(timer);
    }
  }

  close(): void {
    this.signal?.removeEventListener("abort", this.cancel);
    this.child.stdin.end();
    this.child.stdout.destroy();
    this.child.unref();
  }

  private fail(reason: string): void {
    if (this.pending === undefined) return;
    this.pending.reject(new UserError(`the command ${reason}`));
    if (this.child.pid !== undefined) signalGroup(this.child.pid, "SIGKILL");
    this.close();
  }
}
