import { isFinal, type Run } from "../../../shared/protocol/run.ts";
import { CONFIGURATIONS, type NodeRecord, NODES } from "../../../shared/store/records/nodes.ts";
import { partsKey } from "../../../shared/store/records/parts.ts";
import { mayCollect, UNTIDY_NODES } from "../../../shared/store/records/retention.ts";
import {
  FORMER_RUNS,
  liveOutputKey,
  resultsKey,
  runIdOfEntry,
  runIndexEntry,
  runIndexKey,
  RUNS,
} from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Transaction } from "../../../shared/store/transaction.ts";

export interface Rules {
  readonly keepRuns: number;
  /** When `held` was read. A run that ended later may belong to a rollout that it does not list. */
  readonly endedBefore: number;
  /** The rollouts whose runs all stay. */
  readonly held: ReadonlySet<string>;
}

/**
 * Deletes a node's old runs, and the parts that no remaining record names. Whoever adds a part also changes the
 * node's record or its active run, which voids this transaction; the node is then tried on the next pass.
 */
export async function collectNode(store: Store, name: string, rules: Rules): Promise<void> {
  const transaction = new Transaction();
  const [isAllowed, node, configuration, former] = await Promise.all([
    mayCollect(store, transaction),
    store.read(NODES, name),
    store.read(CONFIGURATIONS, name),
    store.read(FORMER_RUNS, name),
  ]);
  if (!isAllowed) return;
  transaction.expect(node).expect(configuration).expect(former);
  const active = node.value?.line[0];
  if (active !== undefined) transaction.expect(await store.read(RUNS, active));

  const [entries, parts] = await Promise.all([
    store.redis.zrevrange(runIndexKey(name), 0, -1),
    store.redis.hkeys(partsKey(name)),
  ]);
  const runs = (await store.getMany(RUNS, entries.map(runIdOfEntry))).filter((run) => run !== undefined);
  const isOrphan = (run: Run): boolean => !configuration.value || runIndexEntry(run) <= (former.value ?? "");
  const orphans = runs.filter(isOrphan);
  const surplus = runs
    .filter((run) => !isOrphan(run) && isFinal(run.state) && run.id !== node.value?.lastRun?.id)
    .slice(rules.keepRuns - (node.value?.lastRun ? 1 : 0));
  const doomed = new Set([...orphans, ...surplus].filter((run) => !isHeld(run, rules)));

  for (const run of doomed) deleteRun(transaction, run);
  const named = stringsIn([node.value, runs.filter((run) => !doomed.has(run))]);
  for (const part of parts) if (!named.has(part)) transaction.command("HDEL", partsKey(name), part);
  // A node that still exists is marked again by its next run; a deleted one never would be.
  if (orphans.every((run) => doomed.has(run))) {
    transaction.delete(FORMER_RUNS, name);
    if (surplus.every((run) => run.enteredAt < rules.endedBefore))
      transaction.command("SREM", UNTIDY_NODES, name);
  }
  await store.commit(transaction);
}

function isHeld(run: Run, { held, endedBefore }: Rules): boolean {
  return run.enteredAt >= endedBefore || (run.rollout !== undefined && held.has(run.rollout));
}

function deleteRun(transaction: Transaction, run: Run): void {
  transaction
    .delete(RUNS, run.id)
    .command("DEL", resultsKey(run.id), liveOutputKey(run.id))
    .command("ZREM", runIndexKey(), runIndexEntry(run))
    .command("ZREM", runIndexKey(run.node), runIndexEntry(run));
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
