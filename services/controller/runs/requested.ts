import type { QueuedRuns, QueueRunsBody } from "../../../shared/protocol/api/runs.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import type { Configuration } from "../../../shared/protocol/nodes/configuration.ts";
import { DEFAULT_RUN_TIMEOUT_MS } from "../../../shared/protocol/run.ts";
import { assignedRevisionTask } from "../../../shared/protocol/run-kinds.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import type { Inventory } from "../../../shared/store/inventory.ts";
import { audit } from "../../../shared/store/records/audit.ts";
import { CONFIGURATIONS } from "../../../shared/store/records/nodes.ts";
import type { Store } from "../../../shared/store/store.ts";
import { type Caller, requireReach } from "../access/caller.ts";
import { HttpError } from "../http/errors.ts";
import { selectReachable } from "../nodes/selection.ts";
import type { EnqueueOptions, RunQueue } from "./run-queue.ts";
import { summarizeRuns } from "./views.ts";

export interface RunRequester {
  readonly store: Store;
  readonly inventory: Inventory;
  readonly runQueue: RunQueue;
}

const BULK_FROM_NODES = 10;

/** Queues the runs that an operator asked for. One node's refusal stops no other. */
export async function queueRequestedRuns(
  requester: RunRequester,
  caller: Caller,
  body: QueueRunsBody,
): Promise<QueuedRuns> {
  const nodes = await requestedNodes(requester, caller, body);
  const common = {
    task: assignedRevisionTask(body.dryRun ?? false, body.allowReboot, body.allowMassRemoval),
    by: caller.name,
    timeoutMs: body.timeoutMs ?? DEFAULT_RUN_TIMEOUT_MS,
    bulk: nodes.length >= BULK_FROM_NODES,
  };
  const alongside = auditor(nodes, body.select);
  const outcomes = await mapConcurrently(nodes, 32, async ({ name: node }) => ({
    node,
    ...(await requester.runQueue.enqueue({ ...common, id: newId(), node }, { alongside })),
  }));
  return {
    runs: await summarizeRuns(
      requester.store,
      outcomes.flatMap((outcome) => ("run" in outcome ? [outcome.run] : [])),
    ),
    refused: outcomes.flatMap((outcome) =>
      "refusal" in outcome ? [{ node: outcome.node, reason: outcome.refusal }] : [],
    ),
  };
}

/** One entry for each environment of a request, so that runs on a large fleet do not flush the audit log. */
function auditor(nodes: readonly Configuration[], select: string | undefined): EnqueueOptions["alongside"] {
  const firstRuns = new Map<string, string>();
  return (transaction, { id, by, task, environment }) => {
    if ((firstRuns.get(environment) ?? id) !== id) return;
    firstRuns.set(environment, id);
    const names = nodes.filter((node) => node.chef_environment === environment).map(({ name }) => name);
    const subject = select ?? names.join(",").slice(0, 500);
    const kind = task.allowMassRemoval ? `${task.kind} that allows a mass removal` : task.kind;
    const detail = `${kind}, ${names.length === 1 ? `run ${id}` : `${names.length} nodes`}`;
    audit(transaction, { by, action: "run.queue", subject, environment, detail });
  };
}

async function requestedNodes(
  { store, inventory }: RunRequester,
  caller: Caller,
  { nodes, select }: QueueRunsBody,
): Promise<Configuration[]> {
  if (nodes !== undefined && select !== undefined) throw new UserError("Give names or a selector, not both.");
  if (nodes !== undefined) {
    const names = [...new Set(nodes)];
    return (await store.getMany(CONFIGURATIONS, names)).map((configuration, index) => {
      if (configuration === undefined) throw new HttpError(404, `There is no node '${names[index]}'.`);
      requireReach(caller, configuration.chef_environment);
      return configuration;
    });
  }
  if (!select?.trim()) throw new UserError("Name the nodes to run, or select them; name=* selects all.");
  return selectReachable(inventory, caller, select);
}
