import type { Promoted, PromoteBody } from "../../../shared/protocol/api/revisions.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { ENVIRONMENTS } from "../../../shared/store/records/nodes.ts";
import { commitAt } from "../../../shared/store/records/revision-histories.ts";
import { readPolicy } from "../../../shared/store/records/revisions.ts";
import type { Rollout } from "../../../shared/store/records/rollouts.ts";
import { type Caller, requireReach } from "../access/caller.ts";
import { HttpError } from "../http/errors.ts";
import { findRevision } from "./finding.ts";
import { pushRevision, type RevisionStores } from "./pushing.ts";
import { rolloutsNewestFirst } from "./views.ts";

/** Pushes the files and the standard types that one environment finished to another. Secrets and reach stay behind. */
export async function promote(stores: RevisionStores, caller: Caller, body: PromoteBody): Promise<Promoted> {
  const { store, content } = stores;
  const { from, environment } = body;
  requireReach(caller, from);
  requireReach(caller, environment);
  if (from === environment) throw new UserError(`A policy cannot be promoted from '${from}' to itself.`);

  const current = (await store.get(ENVIRONMENTS, from))?.revision;
  const rollouts = (await rolloutsNewestFirst(store)).filter((rollout) => rollout.environment === from);
  const source = await findRevision(store, caller, body.revision ?? lastFinished(from, current, rollouts));
  const finished = rollouts.find(({ revision, state }) => revision === source.id && state === "done");
  if (finished === undefined && source.id !== current) {
    throw new HttpError(409, `No rollout of revision ${source.id.slice(0, 12)} is done in '${from}'.`);
  }
  const unfinished = rollouts.find(
    ({ state, startedAt }) =>
      ["running", "paused", "halted"].includes(state) && startedAt > (finished?.startedAt ?? 0),
  );

  const policy = await readPolicy(content, source);
  const commit = finished ? finished.commit : commitAt(source.history);
  return store.update(async (transaction) => {
    const pushed = await pushRevision(stores, transaction, caller, { policy, environment, commit });
    const subject = pushed.revision.slice(0, 12);
    const detail = `from revision ${source.id.slice(0, 12)}`;
    audit(transaction, { by: caller.name, action: "revision.promote", subject, environment, detail, commit });
    return { ...pushed, source: source.id, unfinished: unfinished?.id ?? null };
  });
}

/** The environment's revision, unless some of its nodes have finished another since: then either could be meant. */
function lastFinished(environment: string, current: Hash | undefined, rollouts: readonly Rollout[]): Hash {
  const last = rollouts.find(({ state }) => state === "done");
  if (last !== undefined && last.revision !== current && last.replaces === undefined) {
    const whole = current === undefined ? "" : `, or ${current.slice(0, 12)} for the last that went to all`;
    throw new HttpError(
      409,
      `Rollout ${last.id} went to only some nodes of '${environment}'. Choose with --revision: ${last.revision.slice(0, 12)} for that one${whole}.`,
    );
  }
  if (current === undefined) throw new HttpError(409, `No rollout is done in '${environment}'.`);
  return current;
}
