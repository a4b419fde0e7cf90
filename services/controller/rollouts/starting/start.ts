import type { RolloutOptions, StartRolloutBody } from "../../../../shared/protocol/api/rollouts.ts";
import { HOUR } from "../../../../shared/protocol/duration.ts";
import { UserError } from "../../../../shared/protocol/errors.ts";
import { newId } from "../../../../shared/protocol/ids.ts";
import { parseSelector } from "../../../../shared/protocol/nodes/selector.ts";
import { audit, revisionDetail } from "../../../../shared/store/records/audit.ts";
import { ENVIRONMENTS } from "../../../../shared/store/records/nodes.ts";
import { readRevision } from "../../../../shared/store/records/revisions.ts";
import {
  LIVE_ROLLOUTS_KEY,
  type Member,
  membersOf,
  type Rollout,
  ROLLOUT_PREVIEWS,
  ROLLOUTS,
} from "../../../../shared/store/records/rollouts.ts";
import type { Store } from "../../../../shared/store/store.ts";
import { Transaction } from "../../../../shared/store/transaction.ts";
import { type Caller, demandReach } from "../../access/caller.ts";
import type { Context } from "../../context.ts";
import { selectReachable, selectTargets } from "../../nodes/selection.ts";
import { claimNodes } from "../claims.ts";
import { sizesFor } from "../machine/sizes.ts";
import { NO_COUNTS, recount } from "../machine/state.ts";
import { membersUnder, withHistory } from "./members.ts";
import { vetRevision } from "./vetting.ts";

type HookHosts = Pick<Rollout, "hookNodes" | "hookEnvironments">;
type Draft = Pick<Rollout, "id" | "revision" | "environment" | "by" | "options" | "sizes"> & HookHosts;

const MOST_HOOK_NODES = 100;
const MEMBERS_PER_WRITE = 1000;

export async function startRollout(
  context: Context,
  caller: Caller,
  body: StartRolloutBody,
): Promise<Rollout> {
  const { store } = context;
  const { revision, preview: given, ...options } = body;
  const { environment } = await readRevision(store, revision);
  demandReach(caller, environment);
  const targets = await selectTargets(context, environment, options);
  const nodes = targets.map(({ name }) => name);
  const common = { revision, environment, by: caller.name };
  const sizes = sizesFor(options, nodes.length);
  const draft = {
    ...common,
    id: newId(),
    options,
    sizes,
    ...(await selectHookHosts(context, caller, environment, options)),
  };
  const capped = await membersUnder(store, targets, options.maxPer);
  const isWhole = await coversEnvironment(context, draft, nodes.length);

  const { preview, signatures } = await vetRevision(context, { ...common, nodes }, given);
  const members = capped.map((member) => ({ ...member, signature: signatures.get(member.name) }));
  return store.update(async (transaction) => {
    const rollout = await create(context, transaction, draft, members, isWhole);
    const detail = revisionDetail(revision, nodes.length);
    audit(transaction, {
      by: caller.name,
      action: "rollout.start",
      subject: rollout.id,
      environment,
      detail,
    });
    transaction.put(ROLLOUT_PREVIEWS, rollout.id, preview);
    return rollout;
  });
}

async function selectHookHosts(
  context: Context,
  caller: Caller,
  environment: string,
  { hooksOn, before, after }: RolloutOptions,
): Promise<HookHosts> {
  if (hooksOn === undefined) return {};
  if ((before ?? after) === undefined)
    throw new UserError("There are nodes for the hooks, but no before or after hook.");
  if (hooksOn.trim() === "") throw new UserError("The selector of the nodes for the hooks is empty.");
  // A rollout in staging must not reach for production's balancers unless it says so.
  const namesEnvironment = parseSelector(hooksOn).some(({ key }) => key === "env");
  const nodes = await selectReachable(
    context,
    caller,
    namesEnvironment ? hooksOn : `${hooksOn},env=${environment}`,
  );
  if (nodes.length > MOST_HOOK_NODES) {
    throw new UserError(
      `The hooks can run on up to ${MOST_HOOK_NODES} nodes, and '${hooksOn}' matches ${nodes.length}.`,
    );
  }
  return {
    hookNodes: nodes.map(({ name }) => name),
    hookEnvironments: [...new Set(nodes.map((node) => node.chef_environment))],
  };
}

async function coversEnvironment(
  context: Context,
  { environment, options }: Draft,
  nodes: number,
): Promise<boolean> {
  if (options.select === undefined && options.exclude === undefined) return true;
  return (await selectTargets(context, environment, {})).length === nodes;
}

async function create(
  context: Context,
  transaction: Transaction,
  draft: Draft,
  fresh: readonly Member[],
  isWhole: boolean,
): Promise<Rollout> {
  const { store } = context;
  const superseded = await claimNodes(context, transaction, draft, new Set(fresh.map(({ name }) => name)));
  const environment = (await store.get(ENVIRONMENTS, draft.environment)) ?? {};
  const members = await withHistory(store, fresh, environment.revision, superseded);
  await stageMembers(store, draft.id, members);
  const now = store.now();
  const progress = { fence: 0, counts: NO_COUNTS, earlierRevisions: [], startedAt: now, updatedAt: now };
  const { rollout } = recount({
    rollout: { ...draft, ...progress, state: "running", replaces: isWhole ? environment : undefined },
    members,
  });
  transaction
    .put(ROLLOUTS, rollout.id, rollout)
    .command("PERSIST", membersOf(rollout.id).key)
    .command("SADD", LIVE_ROLLOUTS_KEY, rollout.id)
    .command("HSETNX", ENVIRONMENTS.key, rollout.environment, "{}")
    .ring("rollout", rollout.id);
  return rollout;
}

/** Written in pieces ahead of the rollout itself. They expire if that never follows. */
async function stageMembers(store: Store, id: string, members: readonly Member[]): Promise<void> {
  const { key } = membersOf(id);
  for (let start = 0; start < members.length; start += MEMBERS_PER_WRITE) {
    const fields = members
      .slice(start, start + MEMBERS_PER_WRITE)
      .flatMap((member, at) => [start + at, JSON.stringify(member)]);
    await store.commit(new Transaction().command("HSET", key, ...fields).command("PEXPIRE", key, HOUR));
  }
}
