import type { ReplayView } from "../../protocol/api/replays.ts";
import type { PruningInputs } from "../../protocol/ledger.ts";
import type { Configuration } from "../../protocol/nodes/configuration.ts";
import type { Diagnostic } from "../../protocol/diagnostic.ts";
import { MINUTE } from "../../protocol/duration.ts";
import { UserError } from "../../protocol/errors.ts";
import type { Hash } from "../../protocol/hash.ts";
import type { PeerAnswers } from "../../protocol/nodes/peers.ts";
import type { Plan } from "../../protocol/plan.ts";
import type { Conclusion } from "../../protocol/replay.ts";
import type { Run } from "../../protocol/run.ts";
import { kindOf } from "../../protocol/run-kinds.ts";
import type { Snapshot } from "../../protocol/snapshot.ts";
import type { ContentStore } from "../content.ts";
import { type ExpiringValue, expiringValue } from "../table.ts";
import { readPart } from "./parts.ts";
import { readPruningInputs } from "./pruning.ts";
import { readSnapshot } from "./snapshots.ts";

export type ReplayAnswer = ReplayView | { readonly failure: string };

/** Where a worker leaves its answer for the request that waits. */
export function replayAnswerOf(ticket: string): ExpiringValue<ReplayAnswer> {
  return expiringValue(`replay:${ticket}`, MINUTE);
}

export interface PastEvaluation {
  readonly revision: Hash;
  readonly configuration: Configuration;
  readonly snapshot: Snapshot;
  readonly observedAt: number;
  readonly peers: PeerAnswers;
  readonly pruning: PruningInputs;
  readonly conclusion: Conclusion;
}

/** What a run's last evaluation read and concluded. Throws if the run had none. */
export async function readPastEvaluation(content: ContentStore, run: Run): Promise<PastEvaluation> {
  const { id, node, revision, evaluation } = run;
  if (!kindOf(run).evaluatesPolicy)
    throw new UserError(`Run ${id} is a hook or a health check, and has no policy.`);
  if (!revision || !run.configuration || !run.snapshot || !evaluation || evaluation.kind === "needs-probes") {
    throw new UserError(`Run ${id} (${run.state}) has not been evaluated, so there is nothing to replay.`);
  }
  const [configuration, snapshot, peers, pruning, conclusion] = await Promise.all([
    readPart<Configuration>(content, node, run.configuration),
    readSnapshot(content, node, run.snapshot),
    evaluation.peers === undefined ? {} : readPart<PeerAnswers>(content, node, evaluation.peers),
    readPruningInputs(content, node, run, run.task.takesBack),
    evaluation.kind === "planned"
      ? readPart<Plan>(content, node, evaluation.plan).then((plan) => ({ plan }))
      : readErrors(content, node, evaluation.diagnostics),
  ]);
  return { revision, configuration, snapshot, observedAt: run.snapshot.takenAt, peers, pruning, conclusion };
}

async function readErrors(
  content: ContentStore,
  node: string,
  part: string | undefined,
): Promise<Conclusion> {
  return { diagnostics: part === undefined ? [] : await readPart<Diagnostic[]>(content, node, part) };
}
