import { clearDue } from "../../../shared/store/due-set.ts";
import { CONFIGURATIONS, NODES, RUNTIMES } from "../../../shared/store/records/nodes.ts";
import { CATCH_UPS } from "../../../shared/store/records/rollouts.ts";
import { markForRetention } from "../../../shared/store/retention.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { revokeEnrolment } from "../access/enrolment.ts";
import { forgetChefNode } from "../chef/own-saves.ts";
import { dropCatchUp } from "../rollouts/catch-up.ts";
import { awaitedBy } from "../runs/machine.ts";
import { type RunStores, transitionRun } from "../runs/transition.ts";

export interface RemovalStores extends RunStores {
  readonly runHistory: RunHistory;
}

/** Ends a node's runs and removes its records and credentials, all at once. Retention deletes its history. */
export async function removeNode(
  stores: RemovalStores,
  transaction: Transaction,
  name: string,
  reason: string,
): Promise<void> {
  const { store, liveRuns, runHistory } = stores;
  const row = await store.read(NODES, name);
  for (const id of row.value?.queue ?? []) {
    const loaded = await liveRuns.load(id);
    if (loaded === undefined) continue;
    // A cancelled stage would wait for a report, which a node without a credential cannot send.
    const kind = awaitedBy(loaded.run) === "stage" ? "faulted" : "cancelled";
    await transitionRun(stores, transaction, loaded, { kind, reason });
  }
  // Last, since ending a run writes some of these.
  transaction.expect(row).delete(NODES, name).delete(RUNTIMES, name).delete(CONFIGURATIONS, name);
  clearDue(transaction, "queue", name);
  await runHistory.orphan(transaction, name);
  const catchUp = await store.get(CATCH_UPS, name);
  if (catchUp !== undefined) dropCatchUp(transaction, name, catchUp);
  markForRetention(transaction, name);
  await revokeEnrolment(store, transaction, name);
  await forgetChefNode(store, transaction, name);
}
