import { timestamp } from "../../../shared/protocol/api/common.ts";
import type { RolloutEvent as PublicEvent } from "../../../shared/protocol/api/rollouts.ts";
import { DAY } from "../../../shared/protocol/duration.ts";
import {
  LIVE_ROLLOUTS_KEY,
  membersOf,
  NOTICES,
  type Rollout,
  rolloutEventsKey,
} from "../../../shared/store/records/rollouts.ts";
import { PERMITS } from "../../../shared/store/records/runs.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Row } from "../../../shared/store/table.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import type { ControllerSettings } from "../context.ts";
import { complete, recall } from "./completion.ts";
import type { Effect } from "./machine/effects.ts";
import { advance, type RolloutEvent } from "./machine/machine.ts";
import { isLive, type State } from "./machine/state.ts";
import { readMembers } from "./reading.ts";
import { summarizeRollout, viewMember } from "./views.ts";

/** A rollout as it was read. Its members may be newer than its row, but then nothing built on them commits. */
export interface Stored {
  readonly row: Row<Rollout>;
  readonly state: State;
}

interface Recorder {
  readonly store: Store;
  readonly settings: Pick<ControllerSettings, "webhook">;
}

export async function load(store: Store, row: Row<Rollout>): Promise<Stored | undefined> {
  return row.value && { row, state: { rollout: row.value, members: await readMembers(store, row.value) } };
}

/** Adds an event's whole outcome to a transaction, and gives the rollout as it will then be. */
export async function record(
  recorder: Recorder,
  transaction: Transaction,
  before: Stored,
  event: RolloutEvent,
): Promise<Stored> {
  const { state, effects } = advance(before.state, event, recorder.store.now());
  if (state === before.state) return before;
  const { rollout } = state;
  const members = membersOf(rollout.id);
  transaction
    .replace(before.row, rollout)
    .command(isLive(rollout) ? "SADD" : "SREM", LIVE_ROLLOUTS_KEY, rollout.id);
  for (const [index, member] of state.members.entries()) {
    if (member !== before.state.members[index]) transaction.put(members, String(index), member);
  }
  for (const effect of effects) {
    if (effect.kind === "complete") await complete(recorder.store, transaction, state);
    else if (effect.kind === "recall") await recall(recorder.store, transaction, rollout);
    else write(recorder, transaction, rollout, effect);
  }
  transaction.command("PEXPIRE", rolloutEventsKey(rollout.id), DAY).ring("rollout", rollout.id);
  return { state, row: { ...before.row, value: rollout, text: JSON.stringify(rollout) } };
}

function write({ settings }: Recorder, transaction: Transaction, rollout: Rollout, effect: Effect): void {
  const at = timestamp(rollout.updatedAt);
  const log = (event: PublicEvent): unknown =>
    transaction.command("RPUSH", rolloutEventsKey(rollout.id), JSON.stringify(event));
  if (effect.kind === "permit") transaction.put(PERMITS, effect.run, true);
  if (effect.kind === "revoke") transaction.delete(PERMITS, effect.run);
  if (effect.kind === "wave-began") log({ at, type: "wave", wave: effect.wave });
  if (effect.kind === "node-ended") log({ at, type: "node", node: viewMember(rollout, effect.member) });
  if (effect.kind === "state-changed") {
    const { state, reason = null } = effect.rollout;
    log({ at, type: "state", state, reason });
    if (settings.webhook && state !== "running" && state !== "paused") putNotice(transaction, effect.rollout);
  }
}

function putNotice(transaction: Transaction, rollout: Rollout): void {
  const notice = { rollout: summarizeRollout(rollout), at: rollout.updatedAt, attempts: 0, dueAt: 0 };
  transaction.put(NOTICES, `${rollout.id}-${rollout.fence}`, notice);
}
