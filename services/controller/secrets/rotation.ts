import { hostname } from "node:os";
import type { RotatedKey } from "../../../shared/protocol/api/secrets.ts";
import { MINUTE } from "../../../shared/protocol/duration.ts";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import { pause } from "../../../shared/service/repeat.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { CONTROLLER_PRESUMED_DEAD_MS, CONTROLLERS } from "../../../shared/store/records/presence.ts";
import { SECRET_VALUES } from "../../../shared/store/records/secrets.ts";
import type { Store } from "../../../shared/store/store.ts";
import { type Table, table } from "../../../shared/store/table.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import type { Context } from "../context.ts";
import { HttpError } from "../http/errors.ts";
import { KEY_USES, KeyRing, keyUseOf } from "./keys.ts";

const ROLL_CALL_REST_MS = 100;

/**
 * Makes a new key, and encrypts every value with it. The key never passes through Redis, so it is used only
 * once each live controller has it in its own file; until then, every try offers the same key.
 */
export async function rotateKey(context: Context, by: string, isOldKeyLost: boolean): Promise<RotatedKey> {
  const { store, settings } = context;
  let ring = new KeyRing(settings.dataDirectory);
  const row = await store.read(KEY_USES, "secrets");
  const { active, retired } = keyUseOf(row.value, ring);
  if (!ring.ids.includes(active) && !isOldKeyLost)
    throw new HttpError(409, `${ring.missing(active)} If none has, rotate with --lost.`);

  const used = [...retired, active];
  if (ring.ids.every((id) => used.includes(id))) ring = ring.withNewKey();
  const key = ring.ids.findLast((id) => !used.includes(id)) ?? active;
  if (!(await isHeldByAll(store, key))) {
    throw new HttpError(
      409,
      `The new key is in ${ring.path} on ${hostname()}, and another controller lacks it. Copy that file to every controller, then rotate again.`,
    );
  }
  const transaction = new Transaction().replace(row, { active: key, retired: used });
  audit(transaction, { by, action: "secret.rotate-key", subject: key });
  if (!(await store.commit(transaction)))
    throw new HttpError(409, "The key changed meanwhile. Rotate again.");
  return { key, ...(await sealAllAgain(store, ring, key)) };
}

/** Tells a controller that is rotating which keys this one holds. */
export function answerRollCalls({ doorbell, store, presence, settings, log }: Context): void {
  const answer = async (call: string): Promise<void> => {
    const answers = answersTo(call);
    const transaction = new Transaction().put(answers, presence.id, new KeyRing(settings.dataDirectory).ids);
    await store.commit(transaction.command("PEXPIRE", answers.key, MINUTE));
  };
  doorbell.on("keys", (call) => {
    answer(call).catch((error: unknown) =>
      log.warn(`Listing this controller's keys failed: ${messageOf(error)}`),
    );
  });
}

function answersTo(call: string): Table<string[]> {
  return table(`key-roll-call:${call}`);
}

/** A controller that has just died is waited for until it is presumed dead. */
async function isHeldByAll(store: Store, key: string): Promise<boolean> {
  const call = newId();
  const giveUpAt = store.now() + 2 * CONTROLLER_PRESUMED_DEAD_MS;
  while (store.now() < giveUpAt) {
    await store.commit(new Transaction().ring("keys", call));
    await pause(ROLL_CALL_REST_MS);
    const [answers, controllers] = await Promise.all([store.all(answersTo(call)), store.all(CONTROLLERS)]);
    if ([...answers.values()].some((held) => !held.includes(key))) return false;
    const deadBefore = store.now() - CONTROLLER_PRESUMED_DEAD_MS;
    if ([...controllers].every(([id, beatAt]) => answers.has(id) || beatAt < deadBefore)) return true;
  }
  return false;
}

async function sealAllAgain(store: Store, ring: KeyRing, key: string): Promise<Omit<RotatedKey, "key">> {
  const ids = [...(await store.all(SECRET_VALUES)).keys()].sort();
  const unreadable: string[] = [];
  for (const id of ids) {
    await store.update(async (transaction) => {
      const row = await store.read(SECRET_VALUES, id);
      if (row.value === undefined) return;
      const value = ring.tryOpen(id, row.value);
      if (value === undefined) unreadable.push(id);
      else transaction.replace(row, ring.seal(key, id, value));
    });
  }
  return { values: ids.length - unreadable.length, unreadable };
}
