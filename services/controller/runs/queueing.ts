import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { HOUR } from "../../../shared/protocol/duration.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { LIMITS } from "../../../shared/protocol/limits.ts";
import { isFinal, type Run, type RunRequest } from "../../../shared/protocol/run.ts";
import {
  BLANK_NODE,
  CONFIGURATIONS,
  ENVIRONMENTS,
  type NodeRecord,
  NODES,
} from "../../../shared/store/records/nodes.ts";
import { BUSY_NODES, runIndexEntry, runIndexKey, RUNS } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { readPosition, SWEEP_AFTER_MS, transition } from "./line.ts";
import { newRun } from "./machine.ts";

export const DEFAULT_RUN_TIMEOUT_MS = HOUR;

export type Queued = { readonly run: Run } | { readonly refusal: string };

export interface QueueOptions {
  /** Refuse it when the node has any run in line. */
  readonly onlyIfIdle?: boolean;
  /** Adds to the transaction that queues it. */
  readonly alongside?: (transaction: Transaction, run: Run) => void;
}

/** Puts a run at the end of its node's line. Asking again with the same id gives the run that exists. */
export function queueRun(context: Context, request: RunRequest, options?: QueueOptions): Promise<Queued> {
  return context.store.update((transaction) => addRun(context, transaction, request, options));
}

/** `queueRun` as part of a larger transaction. */
export async function addRun(
  { store, settings }: Context,
  transaction: Transaction,
  request: RunRequest,
  options: QueueOptions = {},
): Promise<Queued> {
  const [runRow, nodeRow, configuration] = await Promise.all([
    store.read(RUNS, request.id),
    store.read(NODES, request.node),
    store.read(CONFIGURATIONS, request.node),
  ]);
  if (runRow.value) return { run: runRow.value };
  if (configuration.value === undefined) return { refusal: "There is no such node." };
  const node = nodeRow.value ?? BLANK_NODE;
  const run = newRun(request, configuration.value.chef_environment, store.now());
  const refusal = await refusalOf(store, run, node, options);
  if (refusal !== undefined) return { refusal };

  const sweepAt = run.queuedAt + Math.min(SWEEP_AFTER_MS, settings.patienceMs, run.timeoutMs);
  transaction
    .expect(configuration)
    .replace(runRow, run)
    .replace(nodeRow, { ...node, line: [...node.line, run.id] })
    .command("ZADD", runIndexKey(), 0, runIndexEntry(run))
    .command("ZADD", runIndexKey(run.node), 0, runIndexEntry(run))
    .command("ZADD", BUSY_NODES, "NX", sweepAt, run.node)
    .ring(run.bulk ? "node" : "urgent-node", run.node);
  options.alongside?.(transaction, run);
  return { run };
}

async function refusalOf(
  store: Store,
  run: Run,
  node: NodeRecord,
  options: QueueOptions,
): Promise<string | undefined> {
  if (node.lock) return lockedBecause(node.lock);
  if (options.onlyIfIdle && node.line.length > 0) return "It has a run in line already.";
  if (node.line.length >= LIMITS.queuedRunsPerNode) {
    return `Its line is at the limit of ${LIMITS.queuedRunsPerNode} queued runs.`;
  }
  if (run.task.kind !== "command" && (await revisionFor(store, run, node, run.environment)) === undefined) {
    return "It has no assigned revision; give it one with 'mosa rollout start'.";
  }
  return undefined;
}

export function lockedBecause({ by, reason }: NonNullable<NodeRecord["lock"]>): string {
  return `The node is locked by ${by}: ${reason}`;
}

export function movedAway({ chef_environment }: Configuration): string {
  return `It has moved to the environment '${chef_environment}'.`;
}

export async function revisionFor(
  store: Store,
  { task }: Run,
  node: NodeRecord,
  environment: string,
): Promise<Hash | undefined> {
  if (task.kind === "command") return undefined;
  return task.revision ?? node.revision ?? (await store.get(ENVIRONMENTS, environment))?.revision;
}

export interface CancelOptions {
  /** Leave it alone if it has started. */
  readonly onlyIfQueued?: boolean;
  readonly alongside?: (transaction: Transaction, run: Run) => void;
}

/** A run that has been sent a stage ends once its agent has stopped and reported. */
export function cancelRun(
  { store }: Context,
  id: string,
  reason: string,
  { onlyIfQueued, alongside }: CancelOptions = {},
): Promise<Run | undefined> {
  return store.update(async (transaction) => {
    const position = await readPosition(store, id);
    if (position === undefined) return undefined;
    if (isFinal(position.run.state) || (onlyIfQueued && position.run.state !== "queued")) return position.run;
    const { run } = await transition(store, transaction, position, { kind: "cancelled", reason });
    alongside?.(transaction.ring("node", run.node), run);
    return run;
  });
}
