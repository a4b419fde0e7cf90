import type { NodeCondition } from "../../../shared/protocol/nodes/node-state.ts";
import {
  type FinalRunState,
  isFinal,
  isSuccess,
  leftBehindOf,
  plannedOf,
  type Run,
  type SnapshotParts,
} from "../../../shared/protocol/run.ts";
import { kindOf } from "../../../shared/protocol/run-kinds.ts";
import type { StepResult } from "../../../shared/protocol/step-result.ts";
import type { NodeRecord } from "../../../shared/store/records/nodes.ts";
import type { RunEvent } from "./machine.ts";

/** What a run's transition does to its node's record. It returns the same record if that is unchanged. */
export function nodeAfter(before: NodeRecord, run: Run, event: RunEvent): NodeRecord {
  let node = before;
  if (event.kind === "started" && kindOf(run).convergesNode && run.revision !== node.revision) {
    const isFirst = node.revision === undefined && run.task.takesBack === undefined;
    const firstLedger = isFirst ? undefined : node.firstLedger;
    node = { ...node, revision: run.revision, moves: event.moves, departures: event.departures, firstLedger };
  }
  if (event.kind === "observed") node = withSnapshot(node, event.snapshot);
  if (event.kind === "diffed" && node.snapshot)
    node = { ...node, snapshot: { ...node.snapshot, diffs: event.diffs } };
  if (event.kind === "reported" && node.forgotten !== undefined && hasAmendedLedger(run, event.results))
    node = { ...node, forgotten: undefined };
  return isFinal(run.state) ? afterEnd(node, run, run.state) : node;
}

function withSnapshot(node: NodeRecord, snapshot: SnapshotParts): NodeRecord {
  const restored = node.restored && { observedAt: node.restored.observedAt ?? snapshot.takenAt };
  return { ...node, snapshot, firstLedger: node.firstLedger ?? snapshot.ledger, restored };
}

/** Amendments go with the first stage. If the agent cannot write its ledger, no step of that succeeds. */
function hasAmendedLedger(run: Run, results: readonly StepResult[]): boolean {
  const isWritten =
    results.length === 0 || results.some(({ state }) => state === "changed" || state === "unchanged");
  return run.stage === 1 && plannedOf(run)?.amendsLedger === true && isWritten;
}

function afterEnd(before: NodeRecord, run: Run, state: FinalRunState): NodeRecord {
  const { convergesNode, evaluatesPolicy } = kindOf(run);
  let node = { ...before, queue: before.queue.filter((id) => id !== run.id) };
  if (convergesNode && state !== "cancelled") {
    node = { ...node, lastRun: { id: run.id, state, endedAt: run.enteredAt } };
  }
  if (!evaluatesPolicy) return node;
  if (convergesNode && isSuccess(state)) node = { ...node, restored: undefined };
  if (node.snapshot && wasCutShort(run)) node = { ...node, snapshot: { ...node.snapshot, isOutdated: true } };
  if (run.probes && run.snapshot === undefined && state !== "unreachable")
    node = { ...node, probesStalled: true };

  // A run of another revision says nothing of how the node stands with its own.
  if (run.revision === undefined || run.revision !== node.revision) return node;
  const planned = plannedOf(run);
  if (planned)
    node = { ...node, probes: planned.probes, probesStalled: undefined, leftBehind: leftBehindOf(run) };
  const [move, ...earlier] = node.moves ?? [];
  if (move && convergesNode && isSuccess(state))
    node = { ...node, moves: [{ ...move, succeeded: true }, ...earlier] };
  const is = conditionAfter(run);
  if (is) {
    const isOutdated = run.verification?.kind === "missed" || undefined;
    return { ...node, condition: { is, at: run.enteredAt, isOutdated } };
  }
  const isOutdated = convergesNode && state === "cancelled" && changedNode(run);
  return isOutdated && node.condition ? { ...node, condition: { ...node.condition, isOutdated } } : node;
}

/** Whether it ended between sending a stage and observing what that did. */
function wasCutShort({ state, spentMs, verification }: Run): boolean {
  if (verification !== undefined) return verification.kind === "missed";
  return spentMs.applying !== undefined && (state === "cancelled" || state === "interrupted");
}

/** Whether it assigned another revision, or executed a step. */
function changedNode({ revision, previousRevision, tally }: Run): boolean {
  return revision !== previousRevision || Boolean(tally.changed ?? tally.failed ?? tally.interrupted);
}

function conditionAfter(run: Run): NodeCondition | undefined {
  if (run.state === "failed" || run.state === "interrupted") return "failing";
  if (run.verification?.kind === "drifted") return "drifted";
  if (run.state === "changed") return kindOf(run).conditionIfChanged;
  return run.state === "unchanged" ? "converged" : undefined;
}
