import { conclusionOf, replay } from "../../shared/pipeline/replay.ts";
import type { ReplayView } from "../../shared/protocol/api/replays.ts";
import { messageOf, UserError } from "../../shared/protocol/errors.ts";
import { conclusionDifferences } from "../../shared/protocol/replay.ts";
import type { ContentStore } from "../../shared/store/content.ts";
import { isUnavailable } from "../../shared/store/errors.ts";
import type { ReplayJob } from "../../shared/store/queues.ts";
import { readPastEvaluation, type ReplayAnswer, replayAnswerOf } from "../../shared/store/records/replays.ts";
import type { RunHistory } from "../../shared/store/run-history.ts";
import type { Store } from "../../shared/store/store.ts";
import { Transaction } from "../../shared/store/transaction.ts";
import type { Programs } from "./programs.ts";

interface Dependencies {
  readonly store: Pick<Store, "commit">;
  readonly runHistory: Pick<RunHistory, "get">;
  readonly content: ContentStore;
  readonly programs: Programs;
}

export async function processReplayJob(
  deps: Dependencies,
  { data: { run, ticket } }: ReplayJob,
): Promise<void> {
  const answer: ReplayAnswer = await replayRun(deps, run).catch((error: unknown) => {
    if (isUnavailable(error)) throw error;
    return { failure: messageOf(error) };
  });
  await deps.store.commit(
    new Transaction().putExpiring(replayAnswerOf(ticket), answer).notify("replay", ticket),
  );
}

async function replayRun({ runHistory, content, programs }: Dependencies, id: string): Promise<ReplayView> {
  const run = await runHistory.get(id);
  if (run === undefined) throw new UserError(`Run ${id} is no longer stored.`);
  const past = await readPastEvaluation(content, run);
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
