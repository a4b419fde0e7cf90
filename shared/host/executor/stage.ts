import { setMaxListeners } from "node:events";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import type { ExecuteRequest, StageChannel } from "../../protocol/host.ts";
import type { Step } from "../../protocol/plan.ts";
import { STOPPED } from "../../protocol/stage-progress.ts";
import type { StepResult } from "../../protocol/step-result.ts";
import { Keepers } from "../ledger/keepers.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { SensitiveContent } from "../sensitive/sensitive-content.ts";
import type { StateDirectory } from "../state/directory.ts";
import { Journal, pruneJournals } from "../state/journal.ts";
import { PendingRefreshes } from "../state/refreshes.ts";
import { BuiltinRunner } from "./builtins.ts";
import { bareResult, type StageContext } from "./context.ts";
import { executeGroup } from "./group.ts";
import { groupSteps, type StepGroup } from "./grouping.ts";
import { resumeReboot } from "./reboot.ts";

const WENT_DOWN = "Mosa or the machine went down while it ran, so it is not repeated in this run";

/**
 * Executes stages. A stage is a sequence of groups, a group is batches that run at the same time, and a batch is one
 * command, which may take several attempts. It caches the state directory, so it lives only while the lock is held.
 */
export class Executor {
  private readonly journals = new Map<string, Journal>();
  private readonly builtins = new BuiltinRunner();
  private readonly keepers = new Keepers();
  private readonly refreshes: PendingRefreshes;

  constructor(
    private readonly state: StateDirectory,
    private readonly bootId: string,
    private readonly sensitive: SensitiveContent,
    private readonly ledger: Ledger,
  ) {
    this.refreshes = new PendingRefreshes(state);
    sensitive.importJournals();
    pruneJournals(state.journal);
  }

  async execute(request: ExecuteRequest, channel: StageChannel): Promise<StepResult[]> {
    // Every parallel step listens to it.
    setMaxListeners(0, channel.signal);
    // A disk that is too full for this is too full for the journal, and each step then says so.
    await this.state.writeFormat().catch(() => {});
    this.sensitive.noteSteps(request.steps);
    this.sensitive.noteSecrets(request.secrets);
    await this.sensitive.store().catch(() => {});
    await this.amendLedger(request);
    const context = this.contextFor(request, channel);
    const results = await resultsInJournal(context);
    const groups = groupSteps(request.steps.filter(({ name }) => !results.has(name)));
    await executeGroups(groups, context, (result) => {
      results.set(result.name, result);
      channel.onResult?.(result);
    });
    await context.journal.flush();
    // Its log holds all that this would write.
    await this.ledger.save().catch(() => {});
    await this.sensitive.save().catch(() => {});
    return request.steps.map(({ name }) => results.get(name) ?? bareResult(name, "skipped", STOPPED));
  }

  private async amendLedger({ amendments = [], steps }: ExecuteRequest): Promise<void> {
    this.ledger.amend(amendments);
    await this.ledger.save().catch((error: unknown) => {
      // Otherwise each step fails for the same cause, and says so.
      if (steps.length === 0) throw error;
    });
  }

  private contextFor(request: ExecuteRequest, channel: StageChannel): StageContext {
    const { state, bootId, refreshes, builtins, sensitive, ledger, keepers } = this;
    const journal = this.journals.get(request.run) ?? new Journal(state.journal, request.run);
    this.journals.set(request.run, journal);
    const redactor = sensitive.redactor(request.secrets);
    return {
      request,
      channel,
      state,
      bootId,
      journal,
      refreshes,
      builtins,
      sensitive,
      redactor,
      ledger,
      keepers,
    };
  }
}

/** Starts each group when the one before it has ended, or has gone to the background. */
async function executeGroups(
  groups: readonly StepGroup[],
  context: StageContext,
  onResult: (result: StepResult) => void,
): Promise<void> {
  const started: Promise<void>[] = [];
  for (const group of groups) {
    if (context.channel.signal.aborted) break;
    await new Promise<void>((next, fail) => {
      const ended = executeGroup(group, context, next).then((results) => results.forEach(onResult));
      ended.then(next, fail);
      started.push(ended);
    });
    await yieldToEventLoop();
  }
  await Promise.all(started);
}

/** The results, by name, of the steps that this run has started before. None of them starts again. */
async function resultsInJournal(context: StageContext): Promise<Map<string, StepResult>> {
  const results = new Map<string, StepResult>();
  for (const step of context.request.steps) {
    const result = resultInJournal(step, context);
    if (result !== undefined) results.set(step.name, await result);
  }
  return results;
}

function resultInJournal(step: Step, context: StageContext): StepResult | Promise<StepResult> | undefined {
  const result = context.journal.resultOf(step.name);
  const start = context.journal.startOf(step.name);
  if (result !== undefined || start === undefined) return result;
  return step.reboot ? resumeReboot(step, start, context) : bareResult(step.name, "interrupted", WENT_DOWN);
}
