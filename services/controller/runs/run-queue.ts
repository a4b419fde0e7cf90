import { LIMITS } from "../../../shared/protocol/limits.ts";
import { isFinal, type Run, type RunRequest } from "../../../shared/protocol/run.ts";
import { kindOf } from "../../../shared/protocol/run-kinds.ts";
import { BLANK_NODE, CONFIGURATIONS, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { QUEUE_CHECK_MS } from "./due.ts";
import { newRun } from "./machine.ts";
import { describeLock, revisionFor } from "./starting.ts";
import { type RunStores, transitionRun } from "./transition.ts";

export type EnqueueResult = { readonly run: Run } | { readonly refusal: string };

export interface EnqueueOptions {
  /** Refuse it when the node's queue is not empty. */
  readonly onlyIfIdle?: boolean;
  /** Adds to the transaction that queues it. */
  readonly alongside?: (transaction: Transaction, run: Run) => void;
}

export interface CancelOptions {
  /** Leave it alone if it has started. */
  readonly onlyIfQueued?: boolean;
  /** Adds to the transaction that cancels it. */
  readonly alongside?: (transaction: Transaction, run: Run) => void;
}

/** How every feature puts runs on nodes, and takes them off again. */
export class RunQueue {
  constructor(
    private readonly stores: RunStores,
    private readonly patienceMs: number,
  ) {}

  /** Puts a run at the end of its node's queue. Asking again with the same id returns the run that exists. */
  enqueue(request: RunRequest, options?: EnqueueOptions): Promise<EnqueueResult> {
    return this.stores.store.update((transaction) => this.add(transaction, request, options));
  }

  /** `enqueue` as part of a larger transaction. */
  async add(
    transaction: Transaction,
    request: RunRequest,
    options: EnqueueOptions = {},
  ): Promise<EnqueueResult> {
    const { store, liveRuns } = this.stores;
    const [existing, node, configuration] = await Promise.all([
      liveRuns.read(request.id),
      store.read(NODES, request.node),
      store.read(CONFIGURATIONS, request.node),
    ]);
    if (existing.value) return { run: existing.value };
    if (configuration.value === undefined) return { refusal: "There is no such node." };
    const run = newRun(request, configuration.value.chef_environment, store.now());
    const refusal = await refusalOf(store, run, node.value ?? BLANK_NODE, options);
    if (refusal !== undefined) return { refusal };

    const checkAt = run.queuedAt + Math.min(QUEUE_CHECK_MS, this.patienceMs, run.timeoutMs);
    liveRuns.add(transaction.expect(configuration), run, node, checkAt);
    options.alongside?.(transaction, run);
    return { run };
  }

  /** A run that has been sent a stage ends once its agent has stopped and reported. */
  cancel(
    id: string,
    reason: string,
    { onlyIfQueued, alongside }: CancelOptions = {},
  ): Promise<Run | undefined> {
    return this.stores.store.update(async (transaction) => {
      const loaded = await this.stores.liveRuns.load(id);
      if (loaded === undefined) return undefined;
      if (isFinal(loaded.run.state) || (onlyIfQueued && loaded.run.state !== "queued")) return loaded.run;
      const { run } = await transitionRun(this.stores, transaction, loaded, { kind: "cancelled", reason });
      transaction.notify("node", run.node);
      alongside?.(transaction, run);
      return run;
    });
  }
}

async function refusalOf(
  store: Store,
  run: Run,
  node: NodeRecord,
  { onlyIfIdle }: EnqueueOptions,
): Promise<string | undefined> {
  if (node.lock) return describeLock(node.lock);
  if (onlyIfIdle && node.queue.length > 0) return "It has a run in its queue already.";
  if (node.queue.length >= LIMITS.queuedRunsPerNode) {
    return `Its queue is at the limit of ${LIMITS.queuedRunsPerNode} queued runs.`;
  }
  if (kindOf(run).evaluatesPolicy && (await revisionFor(store, run, node, run.environment)) === undefined) {
    return "It has no assigned revision; give it one with 'mosa rollout start'.";
  }
  return undefined;
}
