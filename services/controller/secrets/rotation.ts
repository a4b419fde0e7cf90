import { hostname } from "node:os";
import type { RotatedKey } from "../../../shared/protocol/api/secrets.ts";
import { messageOf } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import type { Log } from "../../../shared/support/log.ts";
import { pause } from "../../../shared/support/repeat.ts";
import type { Notifier } from "../../../shared/store/notifier.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { CONTROLLER_PRESUMED_DEAD_MS, CONTROLLERS } from "../../../shared/store/records/presence.ts";
import { heldKeysOf, KEY_USES, SECRET_VALUES } from "../../../shared/store/records/secrets.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Transaction } from "../../../shared/store/transaction.ts";
import { HttpError } from "../http/errors.ts";
import type { SecretStores } from "./editing.ts";
import { KeyRing, keyUseOf } from "./keys.ts";

const CHECK_INTERVAL_MS = 100;

/**
 * Makes a new key, and encrypts every value with it. The key never passes through Redis, so it is used only
 * once each live controller has it in its own file; until then, every try offers the same key.
 */
export async function rotateKey(
  { store, dataDirectory }: SecretStores,
  by: string,
  isOldKeyLost: boolean,
): Promise<RotatedKey> {
  let ring = new KeyRing(dataDirectory);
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
export function answerKeyChecks(
  { store, dataDirectory }: SecretStores,
  notifier: Notifier,
  controller: string,
  log: Log,
): void {
  const answer = (check: string): Promise<unknown> =>
    store.update((transaction) =>
      transaction.putExpiring(heldKeysOf(check, controller), new KeyRing(dataDirectory).ids),
    );
  notifier.on("keys", (check) => {
    answer(check).catch((error: unknown) =>
      log.warn(`Listing this controller's keys failed: ${messageOf(error)}`),
    );
  });
}

/** A controller that has just died is waited for until it is presumed dead. */
async function isHeldByAll(store: Store, key: string): Promise<boolean> {
  const check = newId();
  const deadline = store.now() + 2 * CONTROLLER_PRESUMED_DEAD_MS;
  while (store.now() < deadline) {
    await store.commit(new Transaction().notify("keys", check));
    await pause(CHECK_INTERVAL_MS);
    const controllers = await Promise.all(
      [...(await store.all(CONTROLLERS))].map(async ([id, heartbeatAt]) => ({
        isDead: store.now() - heartbeatAt > CONTROLLER_PRESUMED_DEAD_MS,
        held: await store.getExpiring(heldKeysOf(check, id)),
      })),
    );
    if (controllers.some(({ held }) => held?.includes(key) === false)) return false;
    if (controllers.every(({ isDead, held }) => isDead || held !== undefined)) return true;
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
