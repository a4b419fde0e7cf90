import { conclusionOf, replay } from "../../shared/pipeline/replay.ts";
import type { ReplayView } from "../../shared/protocol/api/replays.ts";
import { MINUTE } from "../../shared/protocol/duration.ts";
import { messageOf, UserError } from "../../shared/protocol/errors.ts";
import { conclusionDifferences } from "../../shared/protocol/replay.ts";
import { isUnavailable } from "../../shared/store/redis/connection.ts";
import {
  readPastEvaluation,
  type ReplayAnswer,
  replayAnswerKey,
  type ReplayJob,
} from "../../shared/store/records/replays.ts";
import { RUNS } from "../../shared/store/records/runs.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import type { WorkerContext } from "./context.ts";

export async function processReplayJob(context: WorkerContext, { run, ticket }: ReplayJob): Promise<void> {
  const answer: ReplayAnswer = await replayRun(context, run).catch((error: unknown) => {
    if (isUnavailable(error)) throw error;
    return { failure: messageOf(error) };
  });
  const transaction = new Transaction().command(
    "SET",
    replayAnswerKey(ticket),
    JSON.stringify(answer),
    "PX",
    MINUTE,
  );
  await context.store.commit(transaction.ring("replay", ticket));
}

async function replayRun({ store, programs }: WorkerContext, id: string): Promise<ReplayView> {
  const run = await store.get(RUNS, id);
  if (run === undefined) throw new UserError(`Run ${id} is no longer stored.`);
  const past = await readPastEvaluation(store, run);
  const outcome = replay((await programs(past.revision)).program, past);
  const differences = conclusionDifferences(past.conclusion, conclusionOf(outcome));
  return {
    run: id,
    node: run.node,
    same: differences.length === 0,
    outcome: outcome.ok ? "planned" : "rejected",
    steps: outcome.ok ? outcome.value.plan.stages.flatMap((stage) => stage.steps).length : 0,
    differences,
    diagnostics: outcome.diagnostics,
  };
}
