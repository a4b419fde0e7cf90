import type { Step } from "../../protocol/plan.ts";
import { type Difference, shownChanges } from "../../protocol/probe.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import { Workspace } from "../files/change.ts";
import { causeOf } from "../files/errors.ts";
import { bareResult, type StageContext } from "./context.ts";
import { askGuards } from "./guards.ts";
import type { Turn, Unit } from "./schedule.ts";
import { loadInput, type Outcome, UnitRun } from "./unit.ts";

interface Ready {
  readonly unit: Unit;
  readonly stdin: Uint8Array | undefined;
}

/** Takes a turn's steps from their guards to their results, with the journal and the refreshes kept in step. */
export class TurnRun {
  private readonly results: StepResult[] = [];
  private readonly changes = new Map<Step, readonly Difference[]>();
  /** Refreshes that are no longer owed once the turn is over. */
  private readonly settled = new Set<string>();

  constructor(private readonly context: StageContext) {}

  /** A step that is missing from the results was not started, because the run was stopped. */
  async run(turn: Turn): Promise<StepResult[]> {
    const ready = await this.load(await this.admit(turn));
    if (ready.length > 0 && !this.context.channel.signal.aborted) await this.carryOut(ready);
    // If this fails they stay owed, which errs on the safe side.
    await this.context.refreshes.settle([...this.settled]).catch(() => {});
    return this.results;
  }

  private async admit(turn: Turn): Promise<Unit[]> {
    const { refreshes, channel } = this.context;
    const due = (step: Step): boolean => !step.refreshOnly || refreshes.has(step.name);
    const judge = await askGuards(turn.flat().filter(due), this.context);
    if (channel.signal.aborted) return [];
    const idle: StepResult[] = [];
    for (const step of turn.flat()) {
      const verdict = due(step) ? judge(step) : ({ kind: "forbidden" } as const);
      if (verdict.kind === "permitted") this.changes.set(step, shownChanges(verdict.changes, step.sensitive));
      else if (verdict.kind === "unknown") idle.push(this.failure(step, verdict.reason));
      else idle.push(bareResult(step.name, "unchanged"));
      if (verdict.kind === "forbidden" && step.refreshOnly) this.settled.add(step.name);
    }
    this.report(idle);
    return turn
      .map((unit) => unit.filter((step) => this.changes.has(step)))
      .flatMap((steps) => (isUnit(steps) ? [steps] : []));
  }

  /** Before the journal is written: a step whose content cannot be fetched has not started. */
  private async load(units: readonly Unit[]): Promise<Ready[]> {
    const ready: Ready[] = [];
    for (const unit of units) {
      try {
        ready.push({ unit, stdin: await loadInput(unit[0], this.context) });
      } catch (error) {
        if (!this.context.channel.signal.aborted) this.report(unit.map((step) => this.failure(step, error)));
      }
    }
    return ready;
  }

  private async carryOut(ready: readonly Ready[]): Promise<void> {
    const { refreshes, journal, order, boot } = this.context;
    const steps = ready.flatMap(({ unit }) => unit);
    const claimed = steps.flatMap((step) => step.refreshes ?? []).filter((name) => !refreshes.has(name));
    const reboots = steps.filter((step) => step.reboot && step.refreshOnly).map(({ name }) => name);
    for (const name of claimed) this.settled.add(name);
    try {
      await refreshes.owe(claimed);
      await journal.begin({ begin: steps.map(({ name }) => name), plan: order.plan, boot, at: Date.now() });
      await refreshes.settle(reboots);
    } catch (error) {
      return this.report(steps.map((step) => this.failure(step, error)));
    }
    const workspace = new Workspace();
    await Promise.all(
      ready.map(async ({ unit, stdin }) =>
        this.conclude(await new UnitRun(stdin, workspace, this.context).run(unit)),
      ),
    );
    if (this.results.some(({ state }) => state === "failed")) await refreshes.owe(reboots).catch(() => {});
  }

  private conclude(outcomes: readonly Outcome[]): void {
    for (const { step, result, touched } of outcomes) {
      if (touched) for (const name of step.refreshes ?? []) this.settled.delete(name);
      if (step.refreshOnly && (result.state === "changed" || result.state === "unchanged"))
        this.settled.add(step.name);
      if (result.state === "changed") for (const name of step.settles ?? []) this.settled.add(name);
      const changes =
        result.state === "unchanged"
          ? []
          : (this.changes.get(step) ?? []).map((change) => this.redacted(change));
      const complete = changes.length > 0 ? { ...result, changes } : result;
      // A shutdown stops Mosa too, so only the boot id can tell how such a step ended.
      if (step.reboot && result.state === "interrupted") this.results.push(complete);
      else this.report([complete]);
    }
  }

  private redacted({ field, from, to }: Difference): Difference {
    const { redactor } = this.context;
    return { field, from: redactor.json(from), to: redactor.json(to) };
  }

  private failure({ name }: Step, error: unknown): StepResult {
    return bareResult(name, "failed", this.context.redactor.text(causeOf(error)));
  }

  private report(results: readonly StepResult[]): void {
    this.context.journal.end(results);
    this.results.push(...results);
  }
}

function isUnit(steps: readonly Step[]): steps is Unit {
  return steps.length > 0;
}
