import { SECOND } from "../../../shared/protocol/duration.ts";
import { isFinal, plannedOf, type Run } from "../../../shared/protocol/run.ts";
import {
  BLANK_NODE,
  type NodeCondition,
  type NodeRecord,
  NODES,
} from "../../../shared/store/records/nodes.ts";
import { markForRetention } from "../../../shared/store/records/retention.ts";
import { BUSY_NODES, RUN_TOTALS, RUNS } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Row } from "../../../shared/store/table.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { advance, type RunEvent } from "./machine.ts";
import { putRuntime } from "./runtime.ts";

export const SWEEP_AFTER_MS = 10 * SECOND;

export interface Standing {
  readonly run: Run;
  readonly node: NodeRecord;
}

/** A run and its node, as they were read. A transition writes them together, or not at all. */
export interface Position extends Standing {
  readonly rows: { readonly run: Row<Run>; readonly node: Row<NodeRecord> };
}

/** The first run in a node's line. */
export async function readHead(store: Store, name: string): Promise<Position | undefined> {
  const node = await store.read(NODES, name);
  const id = node.value?.line[0];
  return id === undefined ? undefined : positionOf(await store.read(RUNS, id), node);
}

export async function readPosition(store: Store, id: string): Promise<Position | undefined> {
  const run = await store.read(RUNS, id);
  return run.value && positionOf(run, await store.read(NODES, run.value.node));
}

function positionOf(run: Row<Run>, node: Row<NodeRecord>): Position | undefined {
  return run.value && { run: run.value, node: node.value ?? BLANK_NODE, rows: { run, node } };
}

/** Adds an event's whole outcome to a transaction, and gives the run and its node as they will then be. */
export async function transition(
  store: Store,
  transaction: Transaction,
  { run: before, node, rows }: Position,
  event: RunEvent,
): Promise<Standing> {
  const advanced = advance(before, event, store.now());
  if (advanced === before) return { run: before, node };
  const run = { ...advanced, fence: before.fence + 1 };
  const nodeAfter = followRun(node, run, event);
  transaction.replace(rows.run, run);
  if (nodeAfter !== node) transaction.replace(rows.node, nodeAfter);
  if (isFinal(run.state)) {
    transaction.command("HINCRBY", RUN_TOTALS.key, `${run.task.kind}:${run.state}`, 1).ring("run", run.id);
    markForRetention(transaction, run.node);
    if (run.rollout !== undefined) transaction.ring("rollout", run.rollout);
    if (nodeAfter.line.length === 0) transaction.command("ZREM", BUSY_NODES, run.node);
    await putRuntime(store, transaction, run, event.kind === "observed" ? event.facts : undefined);
  }
  return { run, node: nodeAfter };
}

/** What a run's transition does to its node's record. */
function followRun(before: NodeRecord, run: Run, event: RunEvent): NodeRecord {
  let node = before;
  if (event.kind === "started" && run.task.kind === "converge" && run.revision !== node.revision) {
    node = { ...node, revision: run.revision };
  }
  if (event.kind === "observed") node = { ...node, snapshot: event.snapshot };
  if (!isFinal(run.state)) return node;

  node = { ...node, line: node.line.filter((id) => id !== run.id) };
  if (run.task.kind === "converge" && run.state !== "cancelled") {
    node = { ...node, lastRun: { id: run.id, state: run.state, endedAt: run.enteredAt } };
  }
  if (
    run.probes &&
    run.snapshot === undefined &&
    run.task.kind !== "command" &&
    run.state !== "unreachable"
  ) {
    node = { ...node, probesStalled: true };
  }
  if (run.task.kind === "command" || run.revision === undefined || run.revision !== node.revision)
    return node;
  const is = conditionAfter(run);
  const planned = plannedOf(run);
  if (planned) node = { ...node, probes: planned.probes, probesStalled: undefined };
  return { ...node, condition: is ? { is, at: run.enteredAt } : node.condition };
}

function conditionAfter({ state, task }: Run): NodeCondition | undefined {
  if (state === "failed" || state === "interrupted") return "failing";
  if (state === "changed") return task.kind === "dry-run" ? "drifted" : "converged";
  return state === "unchanged" ? "converged" : undefined;
}
