import type { RolloutView } from "../../../shared/protocol/api/rollouts.ts";
import type { RunSummary, RunView } from "../../../shared/protocol/api/runs.ts";
import { RUN_KINDS } from "../../../shared/protocol/run-kinds.ts";
import { RefusedError } from "../../../shared/support/http-client.ts";
import { type Client, path } from "../fleet/client.ts";
import { runDetails, runHeadline } from "../runs/render.ts";
import type { Paint } from "../support/output.ts";
import { hasFailed } from "./render.ts";

/** Describes the first failed run. For a failed hook or health check, the change that preceded it comes first. */
export async function describeFailure(
  client: Client,
  rollout: RolloutView,
  paint: Paint,
): Promise<string | undefined> {
  const node = rollout.nodes.find((each) => (hasFailed(each) || each.rolledBack) && each.reasonRun !== null);
  if (!node?.reasonRun) return undefined;
  try {
    const failed = await client.get<RunView>(path`/v1/runs/${node.reasonRun}`);
    if (RUN_KINDS[failed.kind].evaluatesPolicy) return describeRun(failed, paint);
    // Leaves out the health checks that were skipped after the failure.
    const steps = failed.steps.filter(({ state }) => state !== "skipped");
    const change = await changeBefore(client, failed, node.name);
    return [...change, { ...failed, steps }].map((run) => describeRun(run, paint)).join("\n\n");
  } catch (error) {
    // Retention has deleted the run, or it is a hook's run in an environment that this token does not reach.
    if (error instanceof RefusedError) return undefined;
    throw error;
  }
}

async function changeBefore(
  client: Client,
  { rollout, queuedAt }: RunView,
  node: string,
): Promise<RunView[]> {
  const runs = await client.list<RunSummary>("/v1/runs", { node });
  const change = runs.find(
    (run) => run.rollout === rollout && RUN_KINDS[run.kind].convergesNode && run.queuedAt <= queuedAt,
  );
  return change?.state === "changed" ? [await client.get<RunView>(path`/v1/runs/${change.id}`)] : [];
}

function describeRun(run: RunView, paint: Paint): string {
  return `${runHeadline(run, paint)}\n${runDetails(run, undefined, paint).replace(/^(?=.)/gm, "  ")}`.trimEnd();
}
