import { messageOf, UserError } from "../../shared/protocol/errors.ts";
import type { Evaluation, Run } from "../../shared/protocol/run.ts";
import { isUnavailable } from "../../shared/store/redis/connection.ts";
import type { RunJob } from "../../shared/store/evaluation-queue.ts";
import { RUNS } from "../../shared/store/records/runs.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import type { WorkerContext } from "./context.ts";
import { evaluateRun } from "./evaluate-run.ts";

/** Proposes an evaluation. It is accepted only if the run is as it was read, so a late or doubled job changes nothing. */
export async function processRunJob(context: WorkerContext, job: RunJob): Promise<void> {
  const row = await context.store.read(RUNS, job.run);
  const run = row.value;
  if (run?.state !== "evaluating" || run.evaluation !== undefined) return;
  const transaction = new Transaction();
  const evaluation = await evaluateRun(context, transaction, run).catch((error: unknown) =>
    failure(context, run, error),
  );
  transaction.replace(row, { ...run, fence: run.fence + 1, evaluation }).ring("node", run.node);
  await context.store.commit(transaction);
}

/** Equal inputs would fail again, so the run is told. Only a lack of Redis is worth another try. */
function failure({ log, metrics }: WorkerContext, run: Run, error: unknown): Evaluation {
  if (isUnavailable(error)) throw error;
  if (error instanceof UserError) return { kind: "rejected", reason: error.message };
  metrics.failed();
  log.error({ err: error, run: run.id, node: run.node, rollout: run.rollout }, "an evaluation failed");
  return { kind: "rejected", reason: `The worker failed: ${messageOf(error)}` };
}
