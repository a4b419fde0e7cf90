import { isFinal, type Run } from "../../../shared/protocol/run.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import { partsOf } from "../../../shared/store/content.ts";
import { CONFIGURATIONS, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import { type RetentionState, unmarkForRetention } from "../../../shared/store/retention.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { RunStores } from "../runs/transition.ts";
import { heldByRollouts } from "./rollouts.ts";

export interface RetentionStores extends RunStores {
  readonly runHistory: RunHistory;
  readonly retentionState: RetentionState;
}

export interface RetentionRules {
  readonly keepRuns: number;
  /** When `held` was read. A run that ended later may belong to a rollout that it does not list. */
  readonly endedBefore: number;
  /** The rollouts whose runs all stay. */
  readonly held: ReadonlySet<string>;
}

/** Applies retention to each node that has had a run or a new snapshot since it was last done. */
export async function collectNodes(
  stores: RetentionStores,
  keepRuns: number,
  stopping: AbortSignal,
): Promise<void> {
  const { store, retentionState } = stores;
  let rules: RetentionRules | undefined;
  for await (const nodes of retentionState.candidates()) {
    if (stopping.aborted) return;
    if (nodes.length === 0) continue;
    const known = (rules ??= {
      keepRuns,
      endedBefore: store.now(),
      held: (await heldByRollouts(store)).rollouts,
    });
    await mapConcurrently(nodes, 4, (node) => collectNode(stores, node, known));
  }
}

/**
 * Deletes a node's old runs, and the parts that no remaining record names. Whoever adds a part also changes the
 * node's record or its active run, so that this transaction fails; the node is then tried again next time.
 */
export async function collectNode(
  { store, liveRuns, runHistory, content, retentionState }: RetentionStores,
  name: string,
  rules: RetentionRules,
): Promise<void> {
  const transaction = new Transaction();
  const [isAllowed, node, configuration] = await Promise.all([
    retentionState.mayDelete(transaction),
    store.read(NODES, name),
    store.read(CONFIGURATIONS, name),
  ]);
  if (!isAllowed) return;
  transaction.expect(node).expect(configuration);
  const active = node.value?.queue[0];
  if (active !== undefined) transaction.expect(await liveRuns.read(active));

  const [runs, parts] = await Promise.all([runHistory.ofNode(transaction, name), content.ids(partsOf(name))]);
  const all = [...runs.own, ...runs.orphans];
  const orphans = configuration.value ? runs.orphans : all;
  const surplus = configuration.value ? surplusOf(runs.own, node.value, rules) : [];
  const expired = new Set([...orphans, ...surplus].filter((run) => !isHeld(run, rules)));

  for (const run of expired) runHistory.delete(transaction, run);
  const named = stringsIn([node.value, all.filter((run) => !expired.has(run))]);
  for (const part of parts) if (!named.has(part)) content.delete(transaction, partsOf(name), part);
  // A node that still exists is marked again by its next run; a deleted one never would be.
  if (orphans.every((run) => expired.has(run))) {
    runHistory.clearOrphans(transaction, name);
    if (surplus.every((run) => run.enteredAt < rules.endedBefore)) unmarkForRetention(transaction, name);
  }
  await store.commit(transaction);
}

/** The runs past the number to keep. The node's last run is always among those kept. */
function surplusOf(runs: readonly Run[], node: NodeRecord | undefined, { keepRuns }: RetentionRules): Run[] {
  const last = node?.lastRun;
  return runs.filter(({ id, state }) => isFinal(state) && id !== last?.id).slice(keepRuns - (last ? 1 : 0));
}

function isHeld(run: Run, { held, endedBefore }: RetentionRules): boolean {
  return run.enteredAt >= endedBefore || (run.rollout !== undefined && held.has(run.rollout));
}

/** Looking at every string, and not at known fields, means that a new field can never lose its part. */
function stringsIn(records: readonly (NodeRecord | readonly Run[] | undefined)[]): Set<string> {
  const strings = new Set<string>();
  const visit = (value: unknown): void => {
    if (typeof value === "string") strings.add(value);
    else if (typeof value === "object" && value !== null) Object.values(value).forEach(visit);
  };
  visit(records);
  return strings;
}
