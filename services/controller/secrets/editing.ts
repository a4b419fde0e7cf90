import type { SetSecretBody } from "../../../shared/protocol/api/secrets.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { ownValue } from "../../../shared/protocol/json.ts";
import { KIB, LIMITS } from "../../../shared/protocol/limits.ts";
import { parseSelector } from "../../../shared/protocol/nodes/selector.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { REVISIONS } from "../../../shared/store/records/revisions.ts";
import {
  KEY_USES,
  SECRET_VALUES,
  secretId,
  type SecretRecord,
  SECRETS,
  secretValueId,
} from "../../../shared/store/records/secrets.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { HttpError } from "../http/errors.ts";
import { KeyRing, keyUseOf } from "./keys.ts";

export interface SecretStores {
  readonly store: Store;
  /** Holds the file of keys. */
  readonly dataDirectory: string;
}

export type SecretAddress = Pick<SecretRecord, "environment" | "name">;

/** Kept even when no revision pins them, since a push that is under way may be about to. */
const RECENT_VERSIONS = 10;

/** The same value again makes no new version. A `select` that is not given stays as it was. */
export async function setSecret(
  { store, dataDirectory }: SecretStores,
  by: string,
  { environment, name }: SecretAddress,
  { value, select }: SetSecretBody,
): Promise<{ record: SecretRecord; isNewVersion: boolean }> {
  checkValue(value);
  if (select !== undefined) checkSelect(select);
  const ring = new KeyRing(dataDirectory);
  return store.update(async (transaction) => {
    const [row, keys] = await Promise.all([
      store.read(SECRETS, secretId(environment, name)),
      store.read(KEY_USES, "secrets"),
    ]);
    let record: SecretRecord = {
      ...(row.value ?? { environment, name, version: 0, kept: [] }),
      select: select ?? row.value?.select,
      updatedAt: store.now(),
      updatedBy: by,
    };
    const isNewVersion = value !== (await currentValue(store, ring, record));
    if (isNewVersion) {
      const use = keyUseOf(keys.value, ring);
      const version = record.version + 1;
      const id = secretValueId(environment, name, version);
      transaction.replace(keys, use).put(SECRET_VALUES, id, ring.seal(use.active, id, value));
      record = { ...record, version, kept: [...(await dropUnused(store, transaction, record)), version] };
    } else if (row.value && record.select === row.value.select) return { record: row.value, isNewVersion };

    const detail = `version ${record.version}${record.select === undefined ? "" : `, for ${record.select}`}`;
    audit(transaction.replace(row, record), { by, action: "secret.set", subject: name, environment, detail });
    return { record, isNewVersion };
  });
}

/** Removes the value of every version. */
export function deleteSecret(
  store: Store,
  by: string,
  { environment, name }: SecretAddress,
): Promise<SecretRecord> {
  return store.update(async (transaction) => {
    const row = await store.read(SECRETS, secretId(environment, name));
    const record = row.value;
    if (!record?.kept.length) throw new HttpError(404, `There is no secret '${name}' in '${environment}'.`);
    for (const version of record.kept)
      transaction.delete(SECRET_VALUES, secretValueId(environment, name, version));
    transaction.replace(row, {
      ...record,
      kept: [],
      select: undefined,
      updatedAt: store.now(),
      updatedBy: by,
    });
    audit(transaction, { by, action: "secret.delete", subject: name, environment });
    return record;
  });
}

function checkValue(value: string): void {
  if (value.trim() === "") throw new UserError("A secret cannot be empty.");
  if (/[\0\p{Surrogate}]/u.test(value))
    throw new UserError("A secret must be text. Encode a binary one with base64.");
  if (Buffer.byteLength(value) > LIMITS.secretBytes)
    throw new UserError(`The secret is over the limit of ${LIMITS.secretBytes / KIB} KiB.`);
}

function checkSelect(select: string): void {
  const selector = parseSelector(select);
  if (selector.length === 0) throw new UserError("The selector is empty. To allow every node, write name=*.");
  const other = selector.find(({ key }) => key !== "name" && key !== "tag");
  if (other !== undefined) {
    throw new UserError(
      `A secret is selected by name and tag, not by ${other.key}: a node must have no say in what it may read.`,
    );
  }
}

/** One that cannot be opened counts as none, so that setting it again repairs it. */
async function currentValue(store: Store, ring: KeyRing, record: SecretRecord): Promise<string | undefined> {
  const id = secretValueId(record.environment, record.name, record.version);
  const sealed = await store.get(SECRET_VALUES, id);
  return sealed && ring.tryOpen(id, sealed);
}

/** Removes the old versions that no stored revision pins, and returns those that stay. */
async function dropUnused(
  store: Store,
  transaction: Transaction,
  record: SecretRecord,
): Promise<readonly number[]> {
  const { environment, name, kept } = record;
  if (kept.length <= RECENT_VERSIONS) return kept;
  const wanted = new Set<number | undefined>(kept.slice(-RECENT_VERSIONS));
  for (const revision of (await store.all(REVISIONS)).values()) {
    if (revision.environment === environment) wanted.add(ownValue(revision.secrets, name));
  }
  for (const version of kept) {
    if (!wanted.has(version)) transaction.delete(SECRET_VALUES, secretValueId(environment, name, version));
  }
  return kept.filter((version) => wanted.has(version));
}

/** The current version of each of an environment's secrets, for a revision to pin. */
export async function currentSecretVersions(
  store: Store,
  environment: string,
): Promise<Record<string, number>> {
  const records = [...(await store.all(SECRETS)).values()];
  const current = records.filter((record) => record.environment === environment && record.kept.length > 0);
  return Object.fromEntries(current.map(({ name, version }) => [name, version]));
}
