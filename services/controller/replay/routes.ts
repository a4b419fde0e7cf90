import { timestamp } from "../../../shared/protocol/api/common.ts";
import { Recording, ReplayView } from "../../../shared/protocol/api/replays.ts";
import { formatDuration, SECOND } from "../../../shared/protocol/duration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import { encodeFiles } from "../../../shared/protocol/policy/policy-files.ts";
import { RECORDING_FORMAT, RECORDING_VERSION } from "../../../shared/protocol/replay.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import type { Jobs } from "../../../shared/store/jobs.ts";
import type { Notifier } from "../../../shared/store/notifier.ts";
import { EVALUATION_QUEUE } from "../../../shared/store/queues.ts";
import {
  readPastEvaluation,
  type ReplayAnswer,
  replayAnswerOf,
} from "../../../shared/store/records/replays.ts";
import { readPolicy, readRevision } from "../../../shared/store/records/revisions.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import { findRun } from "../runs/reading.ts";
import { RunParams } from "../runs/routes.ts";
import type { RunReader } from "../runs/views.ts";

interface Dependencies extends RunReader {
  readonly store: Store;
  readonly jobs: Jobs;
  readonly notifier: Notifier;
}

const WAIT_MS = 30 * SECOND;

export function replayRoutes(app: App, deps: Dependencies): void {
  const { runHistory } = deps;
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
    async ({ caller, params }) => replayOnWorker(deps, await findRun(runHistory, caller, params.id)),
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
    async ({ caller, params }) => recordingOf(deps, await findRun(runHistory, caller, params.id)),
  );
}

async function replayOnWorker({ store, jobs, notifier }: Dependencies, run: Run): Promise<ReplayView> {
  const ticket = newId();
  const readAnswer = async (): Promise<ReplayAnswer | undefined> => {
    const found = await store.getExpiring(replayAnswerOf(ticket));
    // Adding a job that is still queued does nothing, and one that was lost is replaced.
    if (!found)
      await jobs.add(EVALUATION_QUEUE, { name: "replay", data: { run: run.id, ticket }, id: ticket });
    return found;
  };
  const answer = await notifier.watch("replay", ticket, WAIT_MS, readAnswer, (found) => found !== undefined);
  if (!answer) throw new HttpError(503, `No worker took the replay within ${formatDuration(WAIT_MS)}.`);
  if ("failure" in answer) throw new UserError(answer.failure);
  return answer;
}

async function recordingOf({ store, content }: Dependencies, run: Run): Promise<Recording> {
  const { revision, configuration, snapshot, observedAt, peers, pruning, conclusion } =
    await readPastEvaluation(content, run);
  const policy = await readPolicy(content, await readRevision(store, revision));
  return {
    format: RECORDING_FORMAT,
    version: RECORDING_VERSION,
    run: { id: run.id, revision, observedAt: timestamp(observedAt) },
    configuration,
    facts: snapshot.facts,
    owed: [...snapshot.owed],
    capabilities: snapshot.capabilities,
    ledger: snapshot.ledger,
    observations: [...snapshot.observations].map(([probe, answer]) => ({ probe, answer })),
    peers,
    pruning,
    conclusion,
    files: encodeFiles(policy.files),
    library: encodeFiles(policy.library),
  };
}
