import type { Secrets } from "../../../shared/protocol/content.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Run } from "../../../shared/protocol/run.ts";
import { isUnavailable } from "../../../shared/store/redis/connection.ts";
import { CONFIGURATIONS, NODES } from "../../../shared/store/records/nodes.ts";
import { readRevision } from "../../../shared/store/records/revisions.ts";
import {
  readSecretRules,
  SECRET_VALUES,
  secretRefusal,
  SECRETS,
  secretValueId,
} from "../../../shared/store/records/secrets.ts";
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

  const ring = new KeyRing(settings.dataDirectory);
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
export async function secretsForStage(context: Context, run: Run): Promise<Secrets> {
  const isCommand = run.task.kind === "command";
  const own = isCommand ? {} : await revealSecrets(context, run, run.probes?.secrets ?? []);
  if (!isCommand && run.previousRevision === run.revision) return own;

  const names = (await context.store.get(NODES, run.node))?.probes?.secrets ?? [];
  const earlier = { node: run.node, revision: run.previousRevision };
  const held = await Promise.all(names.map((name) => revealIfAllowed(context, earlier, [name])));
  // No secret's name has a space, so no step can ask for these.
  const entries = held
    .flatMap((secrets) => Object.entries(secrets))
    .map(([name, value]) => [`earlier ${name}`, value] as const);
  return { ...Object.fromEntries(entries), ...own };
}

/** Like `revealSecrets`, but a refusal gives none. */
export function revealIfAllowed(
  context: Context,
  run: Pick<Run, "node" | "revision">,
  names: readonly string[],
): Promise<Secrets> {
  return revealSecrets(context, run, names).catch((error: unknown) => {
    if (isUnavailable(error) || !(error instanceof UserError)) throw error;
    return {};
  });
}
