import { CONFIGURATIONS, NODES, RUNTIMES } from "../../../shared/store/records/nodes.ts";
import { markForRetention } from "../../../shared/store/records/retention.ts";
import { CATCH_UPS } from "../../../shared/store/records/rollouts.ts";
import { BUSY_NODES, FORMER_RUNS, runIndexKey } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { revokeEnrolment } from "../access/enrolment.ts";
import { forgetChefNode } from "../chef/own-saves.ts";
import { dropCatchUp } from "../rollouts/catch-up.ts";
import { readPosition, transition } from "../runs/line.ts";
import { awaitedBy } from "../runs/machine.ts";

/** Ends a node's runs and removes its records and credentials, all at once. Retention collects its history. */
export async function removeNode(
  store: Store,
  transaction: Transaction,
  name: string,
  reason: string,
): Promise<void> {
  const row = await store.read(NODES, name);
  for (const id of row.value?.line ?? []) {
    const position = await readPosition(store, id);
    if (position === undefined) continue;
    // A cancelled stage would wait for a report, which a node without a credential cannot send.
    const kind = awaitedBy(position.run) === "stage" ? "faulted" : "cancelled";
    await transition(store, transaction, position, { kind, reason });
  }
  // Last, since ending a run writes some of these.
  transaction
    .expect(row)
    .delete(NODES, name)
    .delete(RUNTIMES, name)
    .delete(CONFIGURATIONS, name)
    .command("ZREM", BUSY_NODES, name);
  const [lastRun] = await store.redis.zrevrange(runIndexKey(name), 0, 0);
  if (lastRun !== undefined) transaction.put(FORMER_RUNS, name, lastRun);
  const owed = await store.get(CATCH_UPS, name);
  if (owed !== undefined) dropCatchUp(transaction, name, owed);
  markForRetention(transaction, name);
  await revokeEnrolment(store, transaction, name);
  await forgetChefNode(store, transaction, name);
}
