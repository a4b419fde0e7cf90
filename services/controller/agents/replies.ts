import type { Observed, Reply, Reported } from "../../../shared/protocol/api/agent-messages.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { putPart } from "../../../shared/store/records/parts.ts";
import { appendResults } from "../../../shared/store/records/runs.ts";
import { putFacts } from "../../../shared/store/records/snapshots.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { applyStepPatches } from "../nodes/step-patches.ts";
import type { Position } from "../runs/line.ts";
import { awaitedBy, type RunEvent } from "../runs/machine.ts";
import { selectStage } from "./requests.ts";

/** Stores what an agent answered, and gives the event that it amounts to. */
export async function replyEvent(
  context: Context,
  transaction: Transaction,
  head: Position,
  reply: Reply,
): Promise<RunEvent> {
  const awaited = awaitedBy(head.run);
  if (reply.type === "faulted") return { kind: "faulted", reason: reply.reason };
  if (reply.type === "observed" && awaited === "observation")
    return observedEvent(context, transaction, head, reply);
  if (reply.type === "reported" && awaited === "stage")
    return reportedEvent(context, transaction, head.run, reply);
  return { kind: "faulted", reason: "Its agent gave an answer of the wrong kind." };
}

function observedEvent(
  { store }: Context,
  transaction: Transaction,
  { run, node }: Position,
  reply: Observed,
): RunEvent {
  const stored = node.snapshot;
  const { observations } = reply;
  if (typeof observations === "string" && observations !== stored?.observations) {
    return { kind: "faulted", reason: "Its agent referred to observations that are not stored." };
  }
  // A later round keeps the first one's facts: a probe that depends on the time could otherwise never be answered.
  const { facts, moment } =
    run.state === "observing" && run.snapshot ? run.snapshot : putFacts(transaction, run.node, reply, stored);
  const snapshot = {
    takenAt: store.now(),
    revision: run.revision,
    facts,
    moment,
    probes: run.probes?.part ?? putPart(transaction, run.node, [], stored?.probes),
    observations:
      typeof observations === "string"
        ? observations
        : putPart(transaction, run.node, observations, stored?.observations),
  };
  return { kind: "observed", snapshot, facts: reply.facts };
}

async function reportedEvent(
  context: Context,
  transaction: Transaction,
  run: Run,
  reply: Reported,
): Promise<RunEvent> {
  const { runnable, skipped } = await selectStage(context.store, run);
  if (
    reply.results.length !== runnable.length ||
    runnable.some(({ name }, at) => reply.results[at]?.name !== name)
  ) {
    return { kind: "faulted", reason: "Its agent reported other steps than it was sent." };
  }
  const results = [...(await applyStepPatches(context, transaction, run, reply.results)), ...skipped];
  appendResults(transaction, run.id, results);
  return { kind: "reported", results };
}
