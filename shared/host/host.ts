import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Secrets } from "../protocol/content.ts";
import { UserError } from "../protocol/errors.ts";
import type { Host, StageChannel, StageOrder } from "../protocol/host.ts";
import type { Observation, ProbeKey } from "../protocol/probe.ts";
import type { StepResult } from "../protocol/step-result.ts";
import type { Executor } from "./executor/stage.ts";
import { causeOf } from "./files/errors.ts";
import { observe } from "./observe.ts";
import { StateDirectory } from "./state/directory.ts";
import { acquireLock } from "./state/lock.ts";
import { Refreshes } from "./state/refreshes.ts";

const BOOT_ID_FILE = "/proc/sys/kernel/random/boot_id";

/** This machine. Nothing is written before `lock()`, and the executor is loaded only when a step needs it. */
export function openHost(stateDirectory: string, bootIdFile = BOOT_ID_FILE): Host {
  return new Machine(new StateDirectory(resolve(stateDirectory)), bootIdFile);
}

interface Tenure {
  readonly boot: string;
  readonly unlock: () => void;
  executor?: Executor;
}

class Machine implements Host {
  private tenure: Tenure | undefined;

  constructor(
    private readonly state: StateDirectory,
    private readonly bootIdFile: string,
  ) {}

  async lock(): Promise<{ release(): void }> {
    const boot = this.bootId();
    this.state.create();
    const tenure = { boot, unlock: await acquireLock(this.state.locks, boot) };
    try {
      const left = readdirSync(this.state.processes);
      if (left.length > 0)
        await (await import("./state/recover.ts")).recoverProcesses(this.state, left, boot);
    } catch (error) {
      tenure.unlock();
      throw error;
    }
    this.tenure = tenure;
    return { release: () => (this.tenure === tenure ? this.close() : undefined) };
  }

  owedRefreshes(): readonly string[] {
    this.state.checkFormat();
    return new Refreshes(this.state).list();
  }

  observe(probes: readonly ProbeKey[], secrets: Secrets, signal?: AbortSignal): Promise<Observation[]> {
    return observe(probes, secrets, signal);
  }

  async execute(order: StageOrder, channel: StageChannel): Promise<StepResult[]> {
    const { tenure } = this;
    if (tenure === undefined) throw new Error("A stage can be executed only while the lock is held");
    tenure.executor ??= new (await import("./executor/stage.ts")).Executor(this.state, tenure.boot);
    return tenure.executor.execute(order, channel);
  }

  close(): void {
    this.tenure?.unlock();
    this.tenure = undefined;
  }

  private bootId(): string {
    try {
      return readFileSync(this.bootIdFile, "utf8").trim();
    } catch (error) {
      throw new UserError(
        `Mosa needs Linux with /proc mounted: cannot read ${this.bootIdFile}: ${causeOf(error)}.`,
      );
    }
  }
}
