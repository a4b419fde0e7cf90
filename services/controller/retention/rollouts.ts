import type { Hash } from "../../../shared/protocol/hash.ts";
import { NO_HISTORY, REVISION_HISTORIES } from "../../../shared/store/records/revision-histories.ts";
import { CATCH_UPS, type Rollout, ROLLOUTS } from "../../../shared/store/records/rollouts.ts";
import type { RolloutStore } from "../../../shared/store/rollout-store.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { isLive } from "../rollouts/machine/state.ts";

/** Finished rollouts are kept up to both limits, but the newest few whatever their size. */
const KEPT = { rollouts: 200, nodes: 200_000, atLeast: 10 } as const;

export interface HeldByRollouts {
  /** What a kept rollout could still apply, or roll back to. */
  readonly revisions: ReadonlySet<Hash>;
  /** Those whose runs must stay: a live rollout would queue a missing run again. */
  readonly rollouts: ReadonlySet<string>;
}

export async function heldByRollouts(store: Store): Promise<HeldByRollouts> {
  const rollouts = [...(await store.all(ROLLOUTS)).values()];
  const catchUps = [...(await store.all(CATCH_UPS)).values()];
  return {
    revisions: new Set([...rollouts.flatMap(revisionsOf), ...catchUps.map(({ revision }) => revision)]),
    rollouts: new Set(rollouts.filter(isLive).map(({ id }) => id)),
  };
}

export async function collectRollouts(store: Store, rolloutStore: RolloutStore): Promise<void> {
  for (const { id, fence } of surplusOf([...(await store.all(ROLLOUTS)).values()])) {
    await store.update(async (transaction) => {
      const row = await store.read(ROLLOUTS, id);
      if (row.value?.fence !== fence) return;
      rolloutStore.delete(transaction.expect(row), id);
      await noteLastUse(store, transaction, row.value);
    });
  }
}

/** Lets a rollout's revisions outlast it, since a busy environment pushes a quiet one's rollouts out within days. */
async function noteLastUse(store: Store, transaction: Transaction, rollout: Rollout): Promise<void> {
  for (const revision of revisionsOf(rollout)) {
    const row = await store.read(REVISION_HISTORIES, revision);
    const history = row.value ?? NO_HISTORY;
    transaction.replace(row, { ...history, usedAt: Math.max(history.usedAt ?? 0, rollout.updatedAt) });
  }
}

function revisionsOf({ revision, earlierRevisions, replaces }: Rollout): Hash[] {
  return [...new Set([revision, ...earlierRevisions, replaces?.revision ?? revision])];
}

function surplusOf(rollouts: readonly Rollout[]): Rollout[] {
  const finished = rollouts.filter((rollout) => !isLive(rollout)).sort((a, b) => b.updatedAt - a.updatedAt);
  let nodes = 0;
  return finished.filter(({ counts }, newer) => {
    nodes += counts.total;
    return newer >= KEPT.rollouts || (newer >= KEPT.atLeast && nodes > KEPT.nodes);
  });
}
