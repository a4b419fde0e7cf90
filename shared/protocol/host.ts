import type { Secrets } from "./content.ts";
import { UserError } from "./errors.ts";
import type { Hash } from "./hash.ts";
import type { Step } from "./plan.ts";
import type { Observation, ProbeKey } from "./probe.ts";
import type { StepResult } from "./step-result.ts";

/** One stage of one run, as a host is asked to execute it. */
export interface StageOrder {
  readonly run: string;
  readonly plan: Hash;
  readonly index: number;
  readonly steps: readonly Step[];
  readonly secrets: Secrets;
  /** Whether results carry diffs. */
  readonly diff: boolean;
}

export interface StageChannel {
  /** Aborting ends the running steps as `interrupted`, and skips the rest. */
  readonly signal: AbortSignal;
  fetchBlob(hash: Hash): Promise<Uint8Array>;
  /** Output as it comes, already redacted. */
  onOutput(step: string, text: string): void;
  /** Each new result, without waiting for the rest of the stage. */
  onResult?(result: StepResult): void;
}

/** Another run holds the lock, or a step's process has outlived the Mosa that started it. It is worth trying again. */
export class HostBusyError extends UserError {}

/** A managed machine, as the agent and `mosa apply` see it. Calls come one at a time. */
export interface Host {
  /** Keeps other runs off the machine. Rejects with `HostBusyError` while another run or its process lives. */
  lock(): Promise<{ release(): void }>;
  owedRefreshes(): readonly string[];
  /** Answers in the order asked, always afresh. A probe that fails gives an `error` observation. */
  observe(probes: readonly ProbeKey[], secrets: Secrets, signal?: AbortSignal): Promise<Observation[]>;
  /** Needs the lock. A result for each step, in order; steps that this run has started before are answered from the journal. */
  execute(order: StageOrder, channel: StageChannel): Promise<StepResult[]>;
  close(): void;
}
