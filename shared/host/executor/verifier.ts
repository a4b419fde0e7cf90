import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { Step } from "../../protocol/plan.ts";
import type { Observation, ProbeKey } from "../../protocol/probe.ts";
import { STOPPED } from "../../protocol/stage-progress.ts";
import { findMismatch } from "../../protocol/verification.ts";
import type { AttemptResult, StageContext } from "./context.ts";
import { observeGuards } from "./guards.ts";

interface VerifyRound {
  readonly steps: Step[];
  readonly observations: Promise<ReadonlyMap<ProbeKey, Observation>>;
}

/** Asks a step's guards again after its command. Steps that end together share one round of probes. */
export class Verifier {
  /** The round that has yet to start. One that has started may have looked too early. */
  private next: VerifyRound | undefined;

  constructor(private readonly context: StageContext) {}

  /** The step's result, given that of its command. */
  async verify(step: Step, result: AttemptResult): Promise<AttemptResult> {
    const { verify, guards = [], sensitive } = step;
    if (verify === undefined || (result.state !== "changed" && result.state !== "unchanged")) return result;
    const round = (this.next ??= this.newRound());
    round.steps.push(step);
    const mismatch = findMismatch(guards, await round.observations, sensitive);
    if (mismatch === undefined) return result;
    const text = `it ran, but ${mismatch.unknown ? "" : "is not as declared: "}${mismatch.reason}`;
    if (verify === "warn") return { ...result, warning: text };
    const unverified = { exit: result.exit, touched: result.touched };
    return mismatch.unknown && this.context.channel.signal.aborted
      ? { ...unverified, state: "interrupted", reason: STOPPED }
      : { ...unverified, state: "failed", reason: text };
  }

  private newRound(): VerifyRound {
    const steps: Step[] = [];
    const observations = yieldToEventLoop().then(() => {
      this.next = undefined;
      return observeGuards(steps, this.context);
    });
    return { steps, observations };
  }
}
