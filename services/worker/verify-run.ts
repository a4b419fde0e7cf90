import { fleetInputs } from "../../shared/pipeline/replay.ts";
import { leftBehindByRun } from "../../shared/protocol/left-behind.ts";
import type { Configuration } from "../../shared/protocol/nodes/configuration.ts";
import type { PeerAnswers } from "../../shared/protocol/nodes/peers.ts";
import { plannedOf, type Run, type Verification } from "../../shared/protocol/run.ts";
import type { Drift } from "../../shared/protocol/verification.ts";
import { putPart, readPart } from "../../shared/store/records/parts.ts";
import { putLeftBehind, readLeftBehind, readPruningInputs } from "../../shared/store/records/pruning.ts";
import { readSnapshot } from "../../shared/store/records/snapshots.ts";
import type { Transaction } from "../../shared/store/transaction.ts";
import type { EvaluationSources } from "./sources.ts";

/** Compares a run's final snapshot with the catalog that it applied, which it resolves again from the same inputs. */
export async function verifyRun(
  { content, partCache, programs }: EvaluationSources,
  transaction: Transaction,
  run: Run,
): Promise<Verification> {
  const planned = plannedOf(run);
  if (!run.revision || !run.configuration || !run.snapshot || !run.finalSnapshot || !planned)
    throw new Error(`Run ${run.id} lacks an input.`);
  const { probes, observations, ledger } = run.finalSnapshot;
  const [{ program }, configuration, snapshot, peers, pruning, atStart] = await Promise.all([
    programs(run.revision),
    readPart<Configuration>(content, run.node, run.configuration),
    readSnapshot(content, run.node, { ...run.snapshot, probes, observations, ledger }, partCache),
    planned.peers === undefined ? {} : readPart<PeerAnswers>(content, run.node, planned.peers),
    readPruningInputs(content, run.node, run, run.task.takesBack),
    readLeftBehind(content, run.node, planned.leftBehind?.part),
  ]);
  const catalog = program.ok
    ? program.value.resolve(fleetInputs({ configuration, snapshot, peers, pruning }))
    : program;
  if ("needsPeers" in catalog || !catalog.ok) throw new Error(`Run ${run.id} does not resolve as it did.`);
  const drift = catalog.value.drift(snapshot);
  const stays = leftBehindByRun({ leftBehind: atStart }, catalog.value.leftBehind(snapshot));
  const leftBehind = putLeftBehind(content, transaction, run.node, stays);
  if (drift.length === 0) return { kind: "passed", leftBehind };
  return {
    kind: "drifted",
    drift: putPart(content, transaction, run.node, drift),
    failure: failureIn(drift),
    leftBehind,
  };
}

function failureIn(drift: readonly Drift[]): string | undefined {
  const first = drift.find(({ verify, unknown }) => verify === "fail" && !unknown);
  return (
    first &&
    `${first.origin.declaration} is not as declared after the last stage: ${first.reason}`.slice(0, 500)
  );
}
