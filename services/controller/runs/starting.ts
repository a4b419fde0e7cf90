import type { Hash } from "../../../shared/protocol/hash.ts";
import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { kindOf } from "../../../shared/protocol/run-kinds.ts";
import type { LoadedRun } from "../../../shared/store/live-runs.ts";
import { departuresAfterLeaving } from "../../../shared/store/records/departures.ts";
import { movesAfterLeaving } from "../../../shared/store/records/moves.ts";
import { CONFIGURATIONS, ENVIRONMENTS, type NodeRecord } from "../../../shared/store/records/nodes.ts";
import { putPart } from "../../../shared/store/records/parts.ts";
import { PERMITS } from "../../../shared/store/records/permits.ts";
import { pruningPartsOf } from "../../../shared/store/records/pruning.ts";
import { ROLLOUTS } from "../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { RunEvent } from "./machine.ts";
import type { RunStores } from "./transition.ts";

/** The event for the run at the head of a queue: it starts with its inputs pinned, or is cancelled if it may not. */
export async function startingEvent(
  { store, content }: Omit<RunStores, "liveRuns">,
  transaction: Transaction,
  { run, node, rows }: LoadedRun,
): Promise<RunEvent> {
  const [configuration, permit] = await Promise.all([
    store.get(CONFIGURATIONS, run.node),
    run.permit === undefined ? undefined : store.read(PERMITS, run.permit),
  ]);
  transaction.expect(rows.node);
  if (permit) transaction.expect(permit);

  if (configuration === undefined) return { kind: "cancelled", reason: "The node was deleted." };
  if (node.lock) return { kind: "cancelled", reason: describeLock(node.lock) };
  if (permit && !permit.value) return { kind: "cancelled", reason: "Its rollout stopped before it started." };
  const environment = configuration.chef_environment;
  // Whoever chose its command or revision may have no access to the node's new environment.
  const bringsCode = !kindOf(run).evaluatesPolicy || run.task.revision !== undefined;
  if (bringsCode && environment !== run.environment)
    return { kind: "cancelled", reason: describeMove(configuration) };
  const revision = await revisionFor(store, run, node, environment);
  const isMove = kindOf(run).convergesNode && revision !== undefined && revision !== node.revision;
  const { takesBack } = run.task;
  return {
    kind: "started",
    departures:
      isMove && !takesBack
        ? await departuresAfterLeaving(content, run.node, node, revision)
        : node.departures,
    moves: isMove ? await movesAfterLeaving(store, node, run.rollout) : undefined,
    pins: {
      environment,
      configuration: putPart(content, transaction, run.node, configuration),
      revision,
      previousRevision: node.revision,
      probes: node.probesStalled ? undefined : node.probes,
      holdsRemovals: (await holdsRemovals(store, run, node)) || undefined,
      ...pruningPartsOf(node, takesBack, revision),
    },
  };
}

/** After a restore, removals need an operator's word, or a rollout that was previewed on the node as it is. */
async function holdsRemovals(
  store: Store,
  { task, rollout }: Run,
  { restored }: NodeRecord,
): Promise<boolean> {
  if (restored === undefined) return false;
  if (rollout === undefined) return !task.allowMassRemoval;
  const startedAt = (await store.get(ROLLOUTS, rollout))?.startedAt ?? 0;
  return startedAt < (restored.observedAt ?? Infinity);
}

/** The revision that a run would evaluate: the one that it asks for, else its node's, else its environment's. */
export async function revisionFor(
  store: Store,
  run: Run,
  node: NodeRecord,
  environment: string,
): Promise<Hash | undefined> {
  if (!kindOf(run).evaluatesPolicy) return undefined;
  return run.task.revision ?? node.revision ?? (await store.get(ENVIRONMENTS, environment))?.revision;
}

export function describeLock({ by, reason }: NonNullable<NodeRecord["lock"]>): string {
  return `The node is locked by ${by}: ${reason}`;
}

export function describeMove({ chef_environment }: Configuration): string {
  return `It has moved to the environment '${chef_environment}'.`;
}
