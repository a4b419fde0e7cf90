import { sha256 } from "../../../shared/protocol/hash.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import type { RunRequest } from "../../../shared/protocol/run.ts";
import { mapConcurrently } from "../../../shared/service/concurrency.ts";
import { CONFIGURATIONS, NODES } from "../../../shared/store/records/nodes.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { CATCH_UPS, type CatchUp } from "../../../shared/store/records/rollouts.ts";
import { PERMITS, RUNS } from "../../../shared/store/records/runs.ts";
import type { Row } from "../../../shared/store/table.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { addRun, DEFAULT_RUN_TIMEOUT_MS } from "../runs/queueing.ts";

/** Called when a node connects, to bring it to a revision that went out while it was away, or before it was there. */
export function catchUp(context: Context, node: string): Promise<void> {
  return context.store.update(async (transaction) => {
    const [owed, record] = await Promise.all([
      context.store.read(CATCH_UPS, node),
      context.store.read(NODES, node),
    ]);
    if (owed.value !== undefined) return payOff(context, transaction, owed, owed.value);
    if (record.value?.revision !== undefined) return;
    // It takes its environment's revision as it starts, and is refused here if there is none.
    const queued = await addRun(context, transaction, requestFor(node, newId()), { onlyIfIdle: true });
    if ("run" in queued) transaction.expect(record);
  });
}

/** For the nodes that could not catch up as they connected: they were locked, busy, or connected already. */
export async function sweepCatchUps(context: Context): Promise<void> {
  const { store, presence } = context;
  const nodes = await store.redis.hkeys(CATCH_UPS.key);
  const connections = await store.getMany(CONNECTIONS, nodes);
  // A node with no connection at all may have been deleted.
  const due = nodes.filter(
    (_, index) => connections[index] === undefined || presence.isConnected(connections[index]),
  );
  await mapConcurrently(due, 16, (node) =>
    store.update(async (transaction) => {
      const owed = await store.read(CATCH_UPS, node);
      if (owed.value !== undefined) await payOff(context, transaction, owed, owed.value);
    }),
  );
}

export function dropCatchUp(transaction: Transaction, node: string, owed: CatchUp): void {
  transaction.delete(CATCH_UPS, node).delete(PERMITS, permitOf(node, owed));
}

async function payOff(
  context: Context,
  transaction: Transaction,
  row: Row<CatchUp>,
  owed: CatchUp,
): Promise<void> {
  const { store, presence } = context;
  const node = row.id;
  const permit = permitOf(node, owed);
  const [record, configuration, connection, lastTry] = await Promise.all([
    store.read(NODES, node),
    store.get(CONFIGURATIONS, node),
    store.get(CONNECTIONS, node),
    store.get(RUNS, `${permit}-${owed.attempt}`),
  ]);
  const hasMovedOn =
    record.value?.revision !== owed.from || configuration?.chef_environment !== owed.environment;
  if (hasMovedOn || lastTry?.startedAt !== undefined) return dropCatchUp(transaction.expect(row), node, owed);
  if (!presence.isConnected(connection)) return;

  const attempt = owed.attempt + 1;
  const request = {
    ...requestFor(node, `${permit}-${attempt}`, owed.revision),
    rollout: owed.rollout,
    permit,
  };
  // Only an idle node: behind a newer rollout's run, this one would take it back.
  const queued = await addRun(context, transaction, request, { onlyIfIdle: true });
  if ("run" in queued) {
    transaction
      .expect(record)
      .replace(row, { ...owed, attempt })
      .put(PERMITS, permit, true);
  }
}

/** Outside a wave nothing limits how many nodes go down at once, so a reboot is left owed. */
function requestFor(node: string, id: string, revision?: string): RunRequest {
  const task = { kind: "converge", allowReboot: false, revision } as const;
  return { id, node, task, by: "catch-up", bulk: true, timeoutMs: DEFAULT_RUN_TIMEOUT_MS };
}

function permitOf(node: string, { rollout, fence }: CatchUp): string {
  return `${rollout}-${sha256(`${fence}:${node}`).slice(0, 16)}-catch-up`;
}
