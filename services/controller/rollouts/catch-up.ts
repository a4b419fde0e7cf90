import { SECOND } from "../../../shared/protocol/duration.ts";
import { sha256 } from "../../../shared/protocol/hash.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import { DEFAULT_RUN_TIMEOUT_MS, type PolicyTask, type RunRequest } from "../../../shared/protocol/run.ts";
import { markDue } from "../../../shared/store/due-set.ts";
import { CONFIGURATIONS, NODES } from "../../../shared/store/records/nodes.ts";
import { PERMITS } from "../../../shared/store/records/permits.ts";
import { CONNECTIONS } from "../../../shared/store/records/presence.ts";
import { CATCH_UPS, type CatchUp } from "../../../shared/store/records/rollouts.ts";
import type { RunHistory } from "../../../shared/store/run-history.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Row } from "../../../shared/store/table.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { NextDue } from "../background/due-work.ts";
import type { Presence } from "../presence/presence.ts";
import type { RunQueue } from "../runs/run-queue.ts";

interface Dependencies {
  readonly store: Store;
  readonly runHistory: RunHistory;
  readonly runQueue: RunQueue;
  readonly presence: Presence;
}

/** How soon a node that could not catch up, being locked or busy, is tried again. */
const RETRY_MS = 3 * SECOND;

export function putCatchUp(transaction: Transaction, node: string, catchUp: CatchUp): void {
  markDue(transaction.put(CATCH_UPS, node, catchUp), "catch-up", node);
}

export function dropCatchUp(transaction: Transaction, node: string, catchUp: CatchUp): void {
  transaction.delete(CATCH_UPS, node).delete(PERMITS, permitOf(node, catchUp));
}

/** Brings a node that has just connected to a revision that went out while it was away, or before it existed. */
export function catchUpOnConnect(deps: Dependencies, node: string): Promise<void> {
  const { store, runQueue } = deps;
  return store.update(async (transaction) => {
    const [row, record] = await Promise.all([store.read(CATCH_UPS, node), store.read(NODES, node)]);
    if (row.value !== undefined) {
      await queueCatchUp(deps, transaction, row, row.value);
      markDue(transaction, "catch-up", node, store.now() + RETRY_MS);
    } else if (record.value?.revision === undefined) {
      // The run takes its environment's revision as it starts, and is refused here if there is none.
      const queued = await runQueue.add(transaction, requestFor(node, newId()), { onlyIfIdle: true });
      if ("run" in queued) transaction.expect(record);
    }
  });
}

/** Tries a node until its catch-up run has started. One that has disconnected is due again when it connects. */
export function checkCatchUp(deps: Dependencies, node: string): Promise<NextDue> {
  const { store } = deps;
  return store.update(async (transaction) => {
    const [row, connection] = await Promise.all([store.read(CATCH_UPS, node), store.get(CONNECTIONS, node)]);
    if (row.value === undefined || connection?.closedAt !== undefined) return undefined;
    await queueCatchUp(deps, transaction, row, row.value);
    return connection && store.now() + RETRY_MS;
  });
}

/** Queues the run if the node can take it now, or drops a catch-up that is done or outdated. */
async function queueCatchUp(
  { store, runHistory, runQueue, presence }: Dependencies,
  transaction: Transaction,
  row: Row<CatchUp>,
  catchUp: CatchUp,
): Promise<void> {
  const node = row.id;
  const permit = permitOf(node, catchUp);
  const [record, configuration, connection, lastAttempt] = await Promise.all([
    store.read(NODES, node),
    store.get(CONFIGURATIONS, node),
    store.get(CONNECTIONS, node),
    runHistory.get(`${permit}-${catchUp.attempt}`),
  ]);
  const isOutdated =
    record.value?.revision !== catchUp.from || configuration?.chef_environment !== catchUp.environment;
  if (isOutdated || lastAttempt?.startedAt !== undefined)
    return dropCatchUp(transaction.expect(row), node, catchUp);
  if (!presence.isConnected(connection)) return;

  const attempt = catchUp.attempt + 1;
  const request = {
    ...requestFor(node, `${permit}-${attempt}`, catchUp),
    rollout: catchUp.rollout,
    permit,
  };
  // Only an idle node: queued behind a newer rollout's run, this one would undo it.
  const queued = await runQueue.add(transaction, request, { onlyIfIdle: true });
  if ("run" in queued) {
    transaction
      .expect(record)
      .replace(row, { ...catchUp, attempt })
      .put(PERMITS, permit, true);
  }
}

/** Outside a wave nothing limits how many nodes go down at once, so a reboot stays pending. */
function requestFor(
  node: string,
  id: string,
  { revision, takesBack, allowMassRemoval }: PolicyTask = {},
): RunRequest {
  const task = { kind: "converge", allowReboot: false, revision, takesBack, allowMassRemoval } as const;
  return { id, node, task, by: "catch-up", bulk: true, timeoutMs: DEFAULT_RUN_TIMEOUT_MS };
}

function permitOf(node: string, { rollout, fence }: CatchUp): string {
  return `${rollout}-${sha256(`${fence}:${node}`).slice(0, 16)}-catch-up`;
}
