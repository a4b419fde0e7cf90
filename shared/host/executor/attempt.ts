import { rmSync } from "node:fs";
import { formatDuration } from "../../protocol/duration.ts";
import { type BuiltinCommand, builtinOf, DEFAULT_STEP_TIMEOUT_MS, type Step } from "../../protocol/plan.ts";
import { STOPPED } from "../../protocol/stage-progress.ts";
import type { Workspace } from "../files/change.ts";
import { causeOf, NothingChangedError } from "../files/errors.ts";
import { Deadline } from "../process/deadline.ts";
import { prepareInvocation, type Request } from "../process/invocation.ts";
import { fillText } from "../secrets/fill.ts";
import { newPatchFile, readPatch } from "../state/patch-file.ts";
import type { VerdictRule } from "../state/process-record.ts";
import type { ChildOptions } from "./builtin-call.ts";
import type { Ending, StageContext } from "./context.ts";
import type { Unit } from "./schedule.ts";

/** What every attempt at a unit is given. */
export interface Materials {
  readonly stdin: Uint8Array | undefined;
  readonly workspace: Workspace;
  print(chunk: Buffer | string): void;
}

/** One try at a unit's command, within its timeout. */
export class Attempt {
  private readonly step: Step;
  private readonly timeoutMs: number;
  private readonly startedAt = Date.now();
  private deadline: Deadline | undefined;
  private spawned = false;

  constructor(
    private readonly unit: Unit,
    private readonly materials: Materials,
    private readonly context: StageContext,
  ) {
    this.step = unit[0];
    this.timeoutMs = this.step.timeoutMs ?? DEFAULT_STEP_TIMEOUT_MS;
  }

  async run(): Promise<Ending> {
    const builtin = builtinOf(this.step.command);
    try {
      return await (builtin ? this.runBuiltin(builtin) : this.runCommand());
    } catch (error) {
      const touched = builtin ? !(error instanceof NothingChangedError) : this.spawned;
      if (this.context.channel.signal.aborted)
        return { state: "interrupted", exit: null, reason: STOPPED, touched };
      const reason = this.deadline?.signal.aborted
        ? `timed out after ${formatDuration(this.timeoutMs)}`
        : causeOf(error);
      return { state: "failed", exit: null, reason, touched };
    } finally {
      this.deadline?.cancel();
    }
  }

  /** Made on demand: most builtins never wait for anything, and a stage may have thousands. */
  private signal(): AbortSignal {
    this.deadline ??= new Deadline(this.startedAt + this.timeoutMs - Date.now(), this.context.channel.signal);
    return this.deadline.signal;
  }

  private batch(): string[] {
    return this.unit.flatMap((step) => step.batch ?? []);
  }

  private async runBuiltin({ name, words }: BuiltinCommand): Promise<Ending> {
    const { stdin, workspace } = this.materials;
    if (this.step.user !== undefined)
      throw new NothingChangedError(`the builtin ${name} cannot run as another user`);
    const signal = (): AbortSignal => this.signal();
    const state = await this.context.builtins.run(name, [...words, ...this.batch()], {
      stdin,
      workspace,
      get signal() {
        return signal();
      },
      print: (text) => this.materials.print(text),
      run: (command, options = {}) => this.spawn(command, options),
    });
    return { state, exit: state === "changed" ? 0 : null, touched: state === "changed" };
  }

  private async runCommand(): Promise<Ending> {
    const { command, user, returns = [0], reboot, refreshOnly } = this.step;
    const { stdin, workspace } = this.materials;
    const account =
      user === undefined || process.geteuid?.() !== 0
        ? undefined
        : await workspace.accounts.users.require(user);
    const patchFile = newPatchFile(this.context.state.processes, account?.id);
    const settles = refreshOnly ? this.unit.map(({ name }) => name) : [];
    const hasSecrets = Object.keys(this.context.order.secrets).length > 0;
    try {
      const options = { stdin, user, batch: this.batch(), env: { MOSA_NODE_PATCH: patchFile.path } };
      const exit = await this.spawn(
        command,
        options,
        reboot ? undefined : { returns, settles, patchFile, hasSecrets },
      );
      if (!returns.includes(exit))
        return { state: "failed", exit, reason: `exit status ${exit}`, touched: true };
      const patch = readPatch(patchFile);
      return { state: "changed", exit, touched: true, ...(patch && { patch }) };
    } finally {
      rmSync(patchFile.path, { force: true });
    }
  }

  private async spawn(
    command: Request["command"],
    { stdin, ...options }: ChildOptions & Pick<Request, "batch">,
    verdict?: VerdictRule,
  ): Promise<number> {
    const { runRecorded } = await import("../process/recorded.ts");
    const { order, state, boot } = this.context;
    const own = Object.entries(this.step.env ?? {}).map(
      ([name, text]) => [name, fillText(text, order.secrets)] as const,
    );
    const request = {
      ...options,
      command,
      env: { ...Object.fromEntries(own), ...options.env, MOSA_RUN: order.run },
      cwd: options.cwd ?? this.step.cwd,
    };
    const steps = this.unit.map(({ name }) => name);
    return runRecorded(await prepareInvocation(request, this.materials.workspace.accounts), {
      directory: state.processes,
      note: { boot, run: order.run, steps, startedAt: this.startedAt, timeoutMs: this.timeoutMs, verdict },
      stdin,
      signal: this.signal(),
      onStart: () => (this.spawned = true),
      onOutput: (chunk) => this.materials.print(chunk),
    });
  }
}
