import type { Runtime } from "../../../shared/protocol/nodes/configuration.ts";
import { plannedOf, type Run } from "../../../shared/protocol/run.ts";
import type { Facts } from "../../../shared/protocol/snapshot.ts";
import { RUNTIMES } from "../../../shared/store/records/nodes.ts";
import { readPart } from "../../../shared/store/records/parts.ts";
import { readFactsAndOwed } from "../../../shared/store/records/snapshots.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";

/** Regenerates the whole runtime record from a run that got as far as a plan. The old one is never read. */
export async function putRuntime(
  store: Store,
  transaction: Transaction,
  run: Run,
  factsAfter?: Facts,
): Promise<void> {
  const planned = plannedOf(run);
  if (run.task.kind !== "converge" || planned === undefined || run.snapshot === undefined) return;
  const [parameters, automatic] = await Promise.all([
    readPart<Pick<Runtime, "default" | "override">>(store, run.node, planned.parameters),
    factsAfter ?? readFactsAndOwed(store, run.node, run.snapshot).then(({ facts }) => facts),
  ]);
  transaction.put(RUNTIMES, run.node, { name: run.node, ...parameters, automatic });
}
