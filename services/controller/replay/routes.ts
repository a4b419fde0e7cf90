import { timestamp } from "../../../shared/protocol/api/common.ts";
import { Recording, ReplayView } from "../../../shared/protocol/api/replays.ts";
import { formatDuration, SECOND } from "../../../shared/protocol/duration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import { encodeFiles } from "../../../shared/protocol/policy/policy-files.ts";
import { RECORDING_FORMAT, RECORDING_VERSION } from "../../../shared/protocol/replay.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import {
  readPastEvaluation,
  type ReplayAnswer,
  replayAnswerKey,
  type ReplayJob,
} from "../../../shared/store/records/replays.ts";
import { readPolicy, readRevision } from "../../../shared/store/records/revisions.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";
import { HttpError } from "../http/errors.ts";
import { findRun, RunParams } from "../runs/routes.ts";

const PATIENCE_MS = 30 * SECOND;

export function replayRoutes(app: App, context: Context): void {
  const { store } = context;
  app.post(
    "/v1/runs/:id/replay",
    {
      config: { access: "viewer" },
      schema: {
        summary: "Evaluate a run again from its stored inputs. This contacts no node",
        params: RunParams,
        response: { 200: ReplayView },
      },
    },
    async ({ caller, params }) => replayOnWorker(context, await findRun(store, caller, params.id)),
  );

  app.get(
    "/v1/runs/:id/recording",
    {
      // It holds the whole policy, and facts of other nodes.
      config: { access: "operator" },
      schema: {
        summary: "A run's inputs, for mosa plan --replay",
        params: RunParams,
        response: { 200: Recording },
      },
    },
    async ({ caller, params }) => recordingOf(store, await findRun(store, caller, params.id)),
  );
}

async function replayOnWorker({ store, queue, doorbell }: Context, run: Run): Promise<ReplayView> {
  const job: ReplayJob = { run: run.id, ticket: newId() };
  const collect = async (): Promise<string | null> => {
    const text = await store.redis.getdel(replayAnswerKey(job.ticket));
    // Adding a job that is still queued does nothing, and one that was lost is replaced.
    if (text === null) await queue.add("replay", job, { jobId: `replay-${job.ticket}` });
    return text;
  };
  const text = await doorbell.watch("replay", job.ticket, PATIENCE_MS, collect, (found) => found !== null);
  if (text === null)
    throw new HttpError(503, `No worker took the replay within ${formatDuration(PATIENCE_MS)}.`);
  const answer = JSON.parse(text) as ReplayAnswer;
  if ("failure" in answer) throw new UserError(answer.failure);
  return answer;
}

async function recordingOf(store: Store, run: Run): Promise<Recording> {
  const { revision, configuration, snapshot, observedAt, peers, conclusion } = await readPastEvaluation(
    store,
    run,
  );
  const policy = await readPolicy(store, await readRevision(store, revision));
  return {
    format: RECORDING_FORMAT,
    version: RECORDING_VERSION,
    run: { id: run.id, revision, observedAt: timestamp(observedAt) },
    configuration,
    facts: snapshot.facts,
    owed: [...snapshot.owed],
    observations: [...snapshot.observations].map(([probe, answer]) => ({ probe, answer })),
    peers,
    conclusion,
    files: encodeFiles(policy.files),
    library: encodeFiles(policy.library),
  };
}
