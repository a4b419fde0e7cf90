import { messageOf, UserError } from "../../shared/protocol/errors.ts";
import type { Evaluation, Run } from "../../shared/protocol/run.ts";
import type { Log } from "../../shared/support/log.ts";
import { isUnavailable } from "../../shared/store/errors.ts";
import type { LiveRuns } from "../../shared/store/live-runs.ts";
import type { RunJob } from "../../shared/store/queues.ts";
import type { Store } from "../../shared/store/store.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import { evaluateRun } from "./evaluate-run.ts";
import type { WorkerMetrics } from "./metrics.ts";
import type { EvaluationSources } from "./sources.ts";

interface Dependencies extends EvaluationSources {
  readonly store: Pick<Store, "commit">;
  readonly liveRuns: Pick<LiveRuns, "read" | "saveEvaluation">;
  readonly metrics: WorkerMetrics;
  readonly log: Log;
}

/** Proposes an evaluation. It is accepted only if the run is as it was read, so a late or doubled job changes nothing. */
export async function processRunJob(deps: Dependencies, { data }: RunJob): Promise<void> {
  const row = await deps.liveRuns.read(data.run);
  const run = row.value;
  if (run?.state !== "evaluating" || run.evaluation !== undefined) return;
  const transaction = new Transaction();
  const evaluation = await evaluateRun(deps, transaction, run).catch((error: unknown) =>
    failure(deps, run, error),
  );
  deps.liveRuns.saveEvaluation(transaction, row, evaluation);
  await deps.store.commit(transaction);
}

/** Equal inputs would fail again, so the run is rejected. Only an unavailable store is worth another try. */
function failure({ log, metrics }: Dependencies, run: Run, error: unknown): Evaluation {
  if (isUnavailable(error)) throw error;
  if (error instanceof UserError) return { kind: "rejected", reason: error.message };
  metrics.failed();
  log.error({ err: error, run: run.id, node: run.node, rollout: run.rollout }, "an evaluation failed");
  return { kind: "rejected", reason: `The worker failed: ${messageOf(error)}` };
}
