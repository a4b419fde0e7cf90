import type { Secrets } from "../../../shared/protocol/content.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { CONFIGURATIONS } from "../../../shared/store/nodes.ts";
import { readRevision } from "../../../shared/store/revisions.ts";
import {
  readSecretRules,
  SECRET_VALUES,
  secretRefusal,
  SECRETS,
  secretValueId,
} from "../../../shared/store/secrets.ts";
import type { Context } from "../context.ts";
import { KeyRing } from "./keys.ts";

/** The current version of each of an environment's secrets, for a revision to pin. */
export async function currentSecretVersions(
  { store }: Context,
  environment: string,
): Promise<Record<string, number>> {
  const records = [...(await store.all(SECRETS)).values()];
  const current = records.filter((record) => record.environment === environment && record.kept.length > 0);
  return Object.fromEntries(current.map(({ name, version }) => [name, version]));
}

/** The values that a run's revision pins. Throws a UserError for one that is missing, or not for this node. */
export async function revealSecrets(
  { store, settings }: Context,
  run: Run,
  names: readonly string[],
): Promise<Secrets> {
  if (names.length === 0 || run.revision === undefined) return {};
  // The node as it is now and not as the run pinned it, so that taking a tag away has effect at once.
  const [revision, node] = await Promise.all([
    readRevision(store, run.revision),
    store.get(CONFIGURATIONS, run.node),
  ]);
  if (node === undefined) throw new UserError("The node was deleted.");
  const rules = await readSecretRules(store, revision, names);
  const refusal = secretRefusal(rules, node, names);
  if (refusal !== undefined) throw new UserError(refusal);

  const ring = new KeyRing(settings.dataDirectory);
  const values = [...rules.pinned].map(async ([name, { version }]): Promise<[string, string]> => {
    const id = secretValueId(rules.environment, name, version);
    const sealed = await store.get(SECRET_VALUES, id);
    if (sealed === undefined) throw new UserError(`The secret '${name}' has been deleted.`);
    return [name, ring.open(id, sealed)];
  });
  return Object.fromEntries(await Promise.all(values));
}
