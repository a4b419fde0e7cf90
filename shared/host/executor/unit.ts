import { isBlobReference } from "../../protocol/content.ts";
import { UserError } from "../../protocol/errors.ts";
import { sha256 } from "../../protocol/hash.ts";
import type { JsonObject } from "../../protocol/json.ts";
import type { Step } from "../../protocol/plan.ts";
import { STOPPED } from "../../protocol/stage-progress.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import type { Workspace } from "../files/change.ts";
import { Deadline } from "../process/deadline.ts";
import { fillText } from "../secrets/fill.ts";
import { Attempt } from "./attempt.ts";
import { type Ending, bareResult, type StageContext } from "./context.ts";
import { askGuards } from "./guards.ts";
import { StepOutput } from "./output.ts";
import { awaitShutdown, mayGoDown } from "./reboot.ts";
import type { Unit } from "./schedule.ts";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 10_000;

export interface Outcome {
  readonly step: Step;
  readonly result: StepResult;
  /** Whether anything may have changed, even if it failed. */
  readonly touched: boolean;
}

export async function loadInput(
  { stdin }: Step,
  { order, channel }: StageContext,
): Promise<Uint8Array | undefined> {
  if (stdin === undefined) return undefined;
  if (!isBlobReference(stdin)) return Buffer.from(fillText(stdin, order.secrets));
  const content = await channel.fetchBlob(stdin.$blob);
  if (sha256(content) !== stdin.$blob) throw new UserError("its content arrived damaged");
  return content;
}

/** Runs steps that their guards permit, and that the journal has as begun. */
export class UnitRun {
  constructor(
    private readonly stdin: Uint8Array | undefined,
    private readonly workspace: Workspace,
    private readonly context: StageContext,
  ) {}

  async run(unit: Unit): Promise<Outcome[]> {
    const together = await this.carryOut(unit);
    if (unit.length === 1 || together[0]?.result.state !== "failed") return together;
    const outcomes: Outcome[] = [];
    for (const merged of together) outcomes.push(await this.retrySingly(merged));
    return outcomes;
  }

  /** A batch that failed may still have done this step's part. */
  private async retrySingly(merged: Outcome): Promise<Outcome> {
    const { step } = merged;
    if (this.context.channel.signal.aborted)
      return { ...merged, result: bareResult(step.name, "interrupted", STOPPED) };
    const judge = await askGuards([step], this.context);
    if (judge(step).kind === "forbidden") return { ...merged, result: bareResult(step.name, "changed") };
    const [single = merged] = await this.carryOut([step]);
    return { ...single, touched: single.touched || merged.touched };
  }

  private async carryOut(unit: Unit): Promise<Outcome[]> {
    const [first] = unit;
    const { redactor, channel } = this.context;
    const startedAt = Date.now();
    const diff = await this.diffOf(first);
    const output = new StepOutput(redactor, (text) => channel.onOutput(first.name, text));
    let ending = await this.attempts(unit, first.sensitive ? () => {} : (chunk) => output.write(chunk));
    if (first.reboot && mayGoDown(ending)) ending = await awaitShutdown(first, startedAt, channel.signal);
    const { state, exit, reason, patch, touched } = ending;
    const durationMs = Math.max(0, Date.now() - startedAt);
    // What one process gave is reported once, with the first of its steps.
    const given = {
      output: output.end(),
      ...(patch && { patch: redactor.json(patch) as JsonObject }),
      ...(diff !== undefined && state === "changed" && { diff }),
    };
    return unit.map((step) => {
      const bare = bareResult(step.name, state, reason && redactor.text(reason));
      return { step, touched, result: { ...bare, exit, durationMs, ...(step === first && given) } };
    });
  }

  private async diffOf(step: Step): Promise<string | undefined> {
    if (!this.context.order.diff) return undefined;
    const { diffOfStep } = await import("../diff.ts");
    return diffOfStep(step, this.stdin, this.context.redactor);
  }

  private async attempts(unit: Unit, print: (chunk: Buffer | string) => void): Promise<Ending> {
    const retries = unit.length === 1 ? (unit[0].retries ?? 0) : 0;
    const materials = { stdin: this.stdin, workspace: this.workspace, print };
    let touched = false;
    for (let tried = 0; ; tried++) {
      const ending = await new Attempt(unit, materials, this.context).run();
      touched ||= ending.touched;
      if (ending.state !== "failed" || tried >= retries) return { ...ending, touched };
      print(`[attempt ${tried + 1} of ${retries + 1} failed: ${ending.reason}]\n`);
      const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** tried, LONGEST_PAUSE_MS);
      await new Deadline(pauseMs, this.context.channel.signal).passed();
    }
  }
}
