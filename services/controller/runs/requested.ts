import type { QueuedRuns, QueueRunsBody } from "../../../shared/protocol/api/runs.ts";
import type { Configuration } from "../../../shared/protocol/configuration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { newId } from "../../../shared/protocol/ids.ts";
import type { Run, Task } from "../../../shared/protocol/run.ts";
import { parseSelector } from "../../../shared/protocol/selector.ts";
import { mapConcurrently } from "../../../shared/service/concurrency.ts";
import { audit } from "../../../shared/store/audit.ts";
import { CONFIGURATIONS } from "../../../shared/store/nodes.ts";
import { selectNodes } from "../../../shared/store/selection.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { type Caller, demandReach, reaches } from "../access/caller.ts";
import type { Context } from "../context.ts";
import { HttpError } from "../http/errors.ts";
import { DEFAULT_RUN_TIMEOUT_MS, queueRun } from "./queueing.ts";
import { summarize } from "./views.ts";

const BULK_FROM_NODES = 10;

/** Queues the runs that an operator asked for. One node's refusal stops no other. */
export async function queueRequestedRuns(
  context: Context,
  caller: Caller,
  body: QueueRunsBody,
): Promise<QueuedRuns> {
  const nodes = await requestedNodes(context.store, caller, body);
  const task: Task = body.dryRun
    ? { kind: "dry-run" }
    : { kind: "converge", allowReboot: body.allowReboot ?? false };
  const common = {
    task,
    by: caller.name,
    timeoutMs: body.timeoutMs ?? DEFAULT_RUN_TIMEOUT_MS,
    bulk: nodes.length >= BULK_FROM_NODES,
  };
  // One entry for the whole request, so that runs on a large fleet do not flush the audit log.
  let audited: string | undefined;
  const alongside = (transaction: Transaction, run: Run): void => {
    if ((audited ??= run.id) !== run.id) return;
    const subject = body.select ?? nodes.join(",").slice(0, 500);
    const detail = `${task.kind}, ${nodes.length === 1 ? `run ${run.id}` : `${nodes.length} nodes`}`;
    audit(transaction, {
      by: caller.name,
      action: "run.queue",
      subject,
      environment: run.environment,
      detail,
    });
  };
  const outcomes = await mapConcurrently(nodes, 32, async (node) => ({
    node,
    ...(await queueRun(context, { ...common, id: newId(), node }, { alongside })),
  }));
  return {
    runs: outcomes.flatMap((outcome) => ("run" in outcome ? [summarize(outcome.run)] : [])),
    refused: outcomes.flatMap((outcome) =>
      "refusal" in outcome ? [{ node: outcome.node, reason: outcome.refusal }] : [],
    ),
  };
}

async function requestedNodes(
  store: Store,
  caller: Caller,
  { nodes, select }: QueueRunsBody,
): Promise<string[]> {
  if (nodes !== undefined && select !== undefined) throw new UserError("Give names or a selector, not both.");
  if (nodes !== undefined) {
    const names = [...new Set(nodes)];
    for (const [index, configuration] of (await store.getMany(CONFIGURATIONS, names)).entries()) {
      if (configuration === undefined) throw new HttpError(404, `There is no node '${names[index]}'.`);
      demandReach(caller, configuration.chef_environment);
    }
    return names;
  }
  if (!select?.trim()) throw new UserError("Name the nodes to run, or select them; name=* selects all.");
  return (await selectReachable(store, caller, select)).map(({ name }) => name);
}

/** The caller's nodes that a selector matches. Matching none is an error. */
export async function selectReachable(
  store: Store,
  caller: Caller,
  select: string,
): Promise<Configuration[]> {
  const selected = await selectNodes(store, parseSelector(select));
  const reachable = selected.filter((configuration) => reaches(caller, configuration.chef_environment));
  if (reachable.length === 0) throw new UserError(`The selector '${select}' matches no node.`);
  return reachable;
}
