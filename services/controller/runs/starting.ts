import { CONFIGURATIONS } from "../../../shared/store/records/nodes.ts";
import { putPart } from "../../../shared/store/records/parts.ts";
import { PERMITS } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Position } from "./line.ts";
import type { RunEvent } from "./machine.ts";
import { lockedBecause, movedAway, revisionFor } from "./queueing.ts";

/** Pins what the run at the head of a line will work from, unless something forbids it to start. */
export async function startingEvent(
  store: Store,
  transaction: Transaction,
  position: Position,
): Promise<RunEvent> {
  const { run, node, rows } = position;
  const [configuration, permit] = await Promise.all([
    store.get(CONFIGURATIONS, run.node),
    run.permit === undefined ? undefined : store.read(PERMITS, run.permit),
  ]);
  transaction.expect(rows.node);
  if (permit) transaction.expect(permit);

  if (configuration === undefined) return { kind: "cancelled", reason: "The node was deleted." };
  if (node.lock) return { kind: "cancelled", reason: lockedBecause(node.lock) };
  if (permit && !permit.value) return { kind: "cancelled", reason: "Its rollout stopped before it started." };
  const environment = configuration.chef_environment;
  // Whoever chose its command or revision may have no say in the node's new environment.
  const bringsCode = run.task.kind === "command" || run.task.revision !== undefined;
  if (bringsCode && environment !== run.environment)
    return { kind: "cancelled", reason: movedAway(configuration) };
  return {
    kind: "started",
    pins: {
      environment,
      configuration: putPart(transaction, run.node, configuration),
      revision: await revisionFor(store, run, node, environment),
      previousRevision: node.revision,
      probes: node.probesStalled ? undefined : node.probes,
    },
  };
}
