import type { ReplayView } from "../../protocol/api/replays.ts";
import type { Configuration } from "../../protocol/nodes/configuration.ts";
import type { Diagnostic } from "../../protocol/diagnostic.ts";
import { UserError } from "../../protocol/errors.ts";
import type { Hash } from "../../protocol/hash.ts";
import type { PeerAnswers } from "../../protocol/nodes/peers.ts";
import type { Plan } from "../../protocol/plan.ts";
import type { Conclusion } from "../../protocol/replay.ts";
import type { Run } from "../../protocol/run.ts";
import type { Snapshot } from "../../protocol/snapshot.ts";
import { readPart } from "./parts.ts";
import { readSnapshot } from "./snapshots.ts";
import type { Store } from "../store.ts";
import { keyOf } from "../table.ts";

/** The answer is left under the ticket, for the request that waits for it. */
export interface ReplayJob {
  readonly run: string;
  readonly ticket: string;
}

export type ReplayAnswer = ReplayView | { readonly failure: string };

export function replayAnswerKey(ticket: string): string {
  return keyOf(`replay:${ticket}`);
}

export interface PastEvaluation {
  readonly revision: Hash;
  readonly configuration: Configuration;
  readonly snapshot: Snapshot;
  readonly observedAt: number;
  readonly peers: PeerAnswers;
  readonly conclusion: Conclusion;
}

/** What a run's last evaluation read and concluded. A run that had none is an error. */
export async function readPastEvaluation(store: Store, run: Run): Promise<PastEvaluation> {
  const { id, node, revision, evaluation } = run;
  if (run.task.kind === "command")
    throw new UserError(`Run ${id} is a hook or a health check, and has no policy.`);
  if (!revision || !run.configuration || !run.snapshot || !evaluation || evaluation.kind === "needs-probes") {
    throw new UserError(`Run ${id} (${run.state}) has not been evaluated, so there is nothing to replay.`);
  }
  const [configuration, snapshot, peers, conclusion] = await Promise.all([
    readPart<Configuration>(store, node, run.configuration),
    readSnapshot(store, node, run.snapshot),
    evaluation.peers === undefined ? {} : readPart<PeerAnswers>(store, node, evaluation.peers),
    evaluation.kind === "planned"
      ? readPart<Plan>(store, node, evaluation.plan).then((plan) => ({ plan }))
      : readErrors(store, node, evaluation.diagnostics),
  ]);
  return { revision, configuration, snapshot, observedAt: run.snapshot.takenAt, peers, conclusion };
}

async function readErrors(store: Store, node: string, part: string | undefined): Promise<Conclusion> {
  return { diagnostics: part === undefined ? [] : await readPart<Diagnostic[]>(store, node, part) };
}
