import type { Secrets } from "../../../shared/protocol/content.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { kindOf } from "../../../shared/protocol/run-kinds.ts";
import { isUnavailable } from "../../../shared/store/errors.ts";
import { CONFIGURATIONS, NODES } from "../../../shared/store/records/nodes.ts";
import { readRevision } from "../../../shared/store/records/revisions.ts";
import {
  readSecretRules,
  SECRET_VALUES,
  secretRefusal,
  secretValueId,
} from "../../../shared/store/records/secrets.ts";
import type { SecretStores } from "./editing.ts";
import { KeyRing } from "./keys.ts";

/**
 * The first round asks the last plan's probes, and a secret that those used may be gone by now. Only
 * an unchanged policy gets them at once; otherwise the evaluation asks again for those that it needs.
 */
export async function secretsForObserving(stores: SecretStores, run: Run): Promise<Secrets> {
  const names = run.probes?.secrets ?? [];
  if (run.round > 1) return revealSecrets(stores, run, names);
  if (run.revision !== run.previousRevision) return {};
  return revealIfAllowed(stores, run, names);
}

/** The values that a run's revision pins. Throws a UserError for one that is missing, or not for this node. */
async function revealSecrets(
  { store, dataDirectory }: SecretStores,
  run: Pick<Run, "node" | "revision">,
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

  const ring = new KeyRing(dataDirectory);
  const values = [...rules.pinned].map(async ([name, { version }]): Promise<[string, string]> => {
    const id = secretValueId(rules.environment, name, version);
    const sealed = await store.get(SECRET_VALUES, id);
    if (sealed === undefined) throw new UserError(`The secret '${name}' has been deleted.`);
    return [name, ring.open(id, sealed)];
  });
  return Object.fromEntries(await Promise.all(values));
}

/**
 * A stage gets all of its run's secrets, since a step can print one that another step wrote. For the same reason
 * it gets those that the node's last plan used, which may still be in its files. These serve for redaction only.
 */
export async function secretsForStage(stores: SecretStores, run: Run): Promise<Secrets> {
  const { evaluatesPolicy } = kindOf(run);
  const own = evaluatesPolicy ? await revealSecrets(stores, run, run.probes?.secrets ?? []) : {};
  if (evaluatesPolicy && run.previousRevision === run.revision) return own;

  const names = (await stores.store.get(NODES, run.node))?.probes?.secrets ?? [];
  const earlier = { node: run.node, revision: run.previousRevision };
  const held = await Promise.all(names.map((name) => revealIfAllowed(stores, earlier, [name])));
  // No secret's name has a space, so no step can ask for these.
  const entries = held
    .flatMap((secrets) => Object.entries(secrets))
    .map(([name, value]) => [`earlier ${name}`, value] as const);
  return { ...Object.fromEntries(entries), ...own };
}

/** Like `revealSecrets`, but it returns none where that would throw. */
function revealIfAllowed(
  stores: SecretStores,
  run: Pick<Run, "node" | "revision">,
  names: readonly string[],
): Promise<Secrets> {
  return revealSecrets(stores, run, names).catch((error: unknown) => {
    if (isUnavailable(error) || !(error instanceof UserError)) throw error;
    return {};
  });
}
