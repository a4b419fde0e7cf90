import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { RolloutProgressEvent } from "../../../shared/protocol/api/rollouts.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { markDue } from "../../../shared/store/due-set.ts";
import { PERMITS } from "../../../shared/store/records/permits.ts";
import { membersOf, type Rollout, ROLLOUTS } from "../../../shared/store/records/rollouts.ts";
import type { RolloutStore } from "../../../shared/store/rollout-store.ts";
import { type Row, rowOf } from "../../../shared/store/table.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { complete, undoCompletion } from "./completion.ts";
import type { RolloutEffect } from "./machine/effects.ts";
import { advance, type RolloutEvent } from "./machine/machine.ts";
import { isLive, isSettled, type RolloutWithMembers } from "./machine/state.ts";
import { type NotUndoneStores, putFoundNotUndone } from "./not-undone.ts";
import { viewMember } from "./views.ts";
import { putNotice } from "./webhook.ts";

/** How often a rollout that is under way is checked for a driver. */
export const DRIVER_CHECK_MS = SECOND;

export interface RolloutStores extends NotUndoneStores {
  readonly rolloutStore: RolloutStore;
  /** Without a webhook, no notices are stored. */
  readonly hasWebhook: boolean;
}

/** A rollout as it was read. Its members may be newer than its row, but then nothing built on them commits. */
export interface LoadedRollout {
  readonly row: Row<Rollout>;
  readonly state: RolloutWithMembers;
}

export async function loadRollout(
  { store, rolloutStore }: RolloutStores,
  id: string,
): Promise<LoadedRollout | undefined> {
  const row = await store.read(ROLLOUTS, id);
  return row.value && { row, state: { rollout: row.value, members: await rolloutStore.members(row.value) } };
}

/** Adds an event's whole outcome to a transaction, and returns the rollout as it will then be. */
export async function transitionRollout(
  stores: RolloutStores,
  transaction: Transaction,
  before: LoadedRollout,
  event: RolloutEvent,
): Promise<LoadedRollout> {
  const { store, rolloutStore } = stores;
  const { state, effects } = advance(before.state, event, store.now());
  if (state === before.state) return before;
  const { rollout } = state;
  const members = membersOf(rollout.id);
  transaction.replace(before.row, rollout);
  for (const [index, member] of state.members.entries()) {
    if (member !== before.state.members[index]) transaction.put(members, String(index), member);
  }
  for (const effect of effects) await writeEffect(stores, transaction, state, effect);
  rolloutStore.appendEvents(
    transaction,
    rollout.id,
    effects.flatMap((effect) => progressEventsOf(rollout, effect)),
  );
  publishRollout(rolloutStore, transaction, rollout);
  return { state, row: rowOf(ROLLOUTS, rollout.id, rollout) };
}

/** Brings a rollout that has been written to the attention of listings, drivers and waiting requests. */
export function publishRollout(rolloutStore: RolloutStore, transaction: Transaction, rollout: Rollout): void {
  rolloutStore.setLive(transaction, rollout.id, isLive(rollout));
  if (!isSettled(rollout)) markDue(transaction, "rollout", rollout.id, rollout.updatedAt + DRIVER_CHECK_MS);
  transaction.notify("rollout", rollout.id);
}

async function writeEffect(
  stores: RolloutStores,
  transaction: Transaction,
  state: RolloutWithMembers,
  effect: RolloutEffect,
): Promise<void> {
  const { store, hasWebhook } = stores;
  if (effect.kind === "permit") transaction.put(PERMITS, effect.run, true);
  if (effect.kind === "revoke") transaction.delete(PERMITS, effect.run);
  if (effect.kind === "complete") {
    await complete(store, transaction, state);
    await putFoundNotUndone(stores, transaction, state);
  }
  if (effect.kind === "undo-completion") await undoCompletion(store, transaction, state.rollout);
  if (effect.kind === "state-changed" && hasWebhook) putNotice(transaction, effect.rollout);
}

function progressEventsOf(rollout: Rollout, effect: RolloutEffect): RolloutProgressEvent[] {
  const at = timestamp(rollout.updatedAt);
  switch (effect.kind) {
    case "wave-began":
      return [{ at, type: "wave", wave: effect.wave }];
    case "node-ended":
      return [{ at, type: "node", node: viewMember(rollout, effect.member) }];
    case "state-changed":
      return [{ at, type: "state", state: effect.rollout.state, reason: effect.rollout.reason ?? null }];
    default:
      return [];
  }
}
