import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { StageChannel, StageOrder } from "../../protocol/host.ts";
import type { Step } from "../../protocol/plan.ts";
import { STOPPED } from "../../protocol/stage-progress.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import { Redactor } from "../secrets/redactor.ts";
import type { StateDirectory } from "../state/directory.ts";
import { Journal, pruneJournals } from "../state/journal.ts";
import { Refreshes } from "../state/refreshes.ts";
import { BuiltinRunner } from "./builtins.ts";
import { bareResult, type StageContext } from "./context.ts";
import { awaitShutdown } from "./reboot.ts";
import { TurnRun } from "./turn.ts";
import { scheduleTurns } from "./schedule.ts";

/** Executes stages for as long as the lock is held, since nobody else writes the state meanwhile. */
export class Executor {
  private readonly journals = new Map<string, Journal>();
  private readonly refreshes: Refreshes;

  constructor(
    private readonly state: StateDirectory,
    private readonly boot: string,
  ) {
    this.refreshes = new Refreshes(state);
    pruneJournals(state.journal);
  }

  async execute(order: StageOrder, channel: StageChannel): Promise<StepResult[]> {
    const { state, boot, refreshes } = this;
    // Every parallel step listens to it.
    setMaxListeners(0, channel.signal);
    // A disk that is too full for this is too full for the journal, and each step then says so.
    await state.stampFormat().catch(() => {});
    const journal = this.journals.get(order.run) ?? new Journal(state.journal, order.run);
    this.journals.set(order.run, journal);
    const context = {
      order,
      channel,
      state,
      boot,
      journal,
      refreshes,
      builtins: new BuiltinRunner(),
      redactor: new Redactor(order.secrets),
    };
    const results = new Map<string, StepResult>();
    for (const step of order.steps) {
      const earlier =
        journal.resultOf(step.name) ?? (journal.intentOf(step.name) && (await cutOff(step, context)));
      if (earlier) results.set(step.name, earlier);
    }
    for (const turn of scheduleTurns(order.steps.filter(({ name }) => !results.has(name)))) {
      if (channel.signal.aborted) break;
      for (const result of await new TurnRun(context).run(turn)) {
        results.set(result.name, result);
        channel.onResult?.(result);
      }
      await nextTurn();
    }
    await journal.flush();
    return order.steps.map(({ name }) => results.get(name) ?? bareResult(name, "skipped", STOPPED));
  }
}

/** The result of a step that began and has no end in the journal. */
async function cutOff(step: Step, { journal, boot, channel, refreshes }: StageContext): Promise<StepResult> {
  const intent = journal.intentOf(step.name);
  if (!step.reboot || intent === undefined) {
    return bareResult(
      step.name,
      "interrupted",
      "Mosa or the machine went down while it ran, so it is not repeated in this run",
    );
  }
  const { state, reason } =
    intent.boot === boot
      ? await awaitShutdown(step, intent.at, channel.signal)
      : ({ state: "changed", reason: undefined } as const);
  const result = { ...bareResult(step.name, state, reason), durationMs: Math.max(0, Date.now() - intent.at) };
  if (state === "failed" && step.refreshOnly) await refreshes.owe([step.name]);
  if (state !== "interrupted") journal.end([result]);
  return result;
}
