import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Registry } from "prom-client";
import type { Reply } from "../../shared/protocol/api/agent-messages.ts";
import { messageOf, UserError } from "../../shared/protocol/errors.ts";
import { ownValue } from "../../shared/protocol/json.ts";
import { FINAL_RUN_STATES, type RunState, type Task } from "../../shared/protocol/run.ts";
import { RUN_KINDS } from "../../shared/protocol/run-kinds.ts";
import { STEP_STATES, type StepState } from "../../shared/protocol/step-result.ts";
import type { Log } from "../../shared/support/log.ts";
import { addGauge, addProcessMetrics } from "../../shared/support/metrics/registry.ts";
import type { ControllerRequest } from "./active-run.ts";
import type { RunListener } from "./dispatcher.ts";

// Loaded only by an agent that was asked for metrics.

type StepCounts = Partial<Record<StepState, number>>;

interface LastRun {
  readonly outcome: RunState;
  readonly endedAt: number;
  readonly durationMs: number;
  readonly steps: StepCounts;
}

/** Metrics of this node's last converge run, which are kept across a restart. */
export class AgentMetrics implements RunListener {
  readonly #process = new Registry();
  readonly #lastRunFile: string;
  #current: { readonly startedAt: number; readonly steps: StepCounts } = { startedAt: 0, steps: {} };
  #last: LastRun | undefined;

  static async open(stateDirectory: string, textfile: string | undefined, log: Log): Promise<AgentMetrics> {
    const metrics = new AgentMetrics(stateDirectory, textfile, log);
    await metrics.#writeTextfile().catch((error: unknown) => {
      throw new UserError(`Cannot write metrics to ${textfile}: ${messageOf(error)}.`);
    });
    return metrics;
  }

  private constructor(
    stateDirectory: string,
    private readonly textfile: string | undefined,
    private readonly log: Log,
  ) {
    addProcessMetrics(this.#process, "agent");
    this.#lastRunFile = join(stateDirectory, "last-run.json");
    this.#last = readLastRun(this.#lastRunFile);
  }

  began(): void {
    this.#current = { startedAt: performance.now(), steps: {} };
  }

  replied(_request: ControllerRequest, reply: Reply): void {
    if (reply.type !== "reported") return;
    const { steps } = this.#current;
    for (const { state } of reply.results) steps[state] = (steps[state] ?? 0) + 1;
  }

  ended(run: string, outcome: RunState | undefined, kind: Task["kind"] | undefined): void {
    // A newer controller may name a kind that this agent does not know.
    if (outcome === undefined || !ownValue(RUN_KINDS, kind ?? "")?.convergesNode) return;
    const { startedAt, steps } = this.#current;
    this.#last = { outcome, endedAt: Date.now(), durationMs: performance.now() - startedAt, steps };
    this.#save().catch((error: unknown) =>
      this.log.warn({ run }, `could not save metrics: ${messageOf(error)}`),
    );
  }

  render(): Promise<string> {
    return Registry.merge([this.#process, metricsOf(this.#last)]).metrics();
  }

  async #save(): Promise<void> {
    replaceFile(this.#lastRunFile, JSON.stringify(this.#last));
    await this.#writeTextfile();
  }

  /** Without the process's own series, which would be out of date at once. */
  async #writeTextfile(): Promise<void> {
    if (this.textfile !== undefined) replaceFile(this.textfile, await metricsOf(this.#last).metrics());
  }
}

function metricsOf(run: LastRun | undefined): Registry {
  const registry = new Registry();
  if (run === undefined) return registry;
  const outcomes = FINAL_RUN_STATES.map((outcome) => [{ outcome }, Number(outcome === run.outcome)] as const);
  const steps = STEP_STATES.map((state) => [{ state }, run.steps[state] ?? 0] as const);
  addGauge(registry, "mosa_agent_last_run_timestamp_seconds", "When the last run ended.", run.endedAt / 1000);
  addGauge(registry, "mosa_agent_last_run_duration_seconds", "How long it took.", run.durationMs / 1000);
  addGauge(registry, "mosa_agent_last_run_outcome", "1 for how it ended, and 0 for the others.", outcomes);
  addGauge(registry, "mosa_agent_last_run_steps", "The steps that it was sent, by how they ended.", steps);
  return registry;
}

/** A file that is missing or damaged only means that no run is known until the next. */
function readLastRun(path: string): LastRun | undefined {
  try {
    const run = JSON.parse(readFileSync(path, "utf8")) as LastRun;
    metricsOf(run);
    return run;
  } catch {
    return undefined;
  }
}

/** By a rename, so that a reader never sees half. node_exporter ignores the temporary name. */
function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.tmp`, text, { mode: 0o644 });
  renameSync(`${path}.tmp`, path);
}
