import type { LiveOutput, RunView } from "../../../shared/protocol/api/runs.ts";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { isFinal } from "../../../shared/protocol/run.ts";
import { RUN_KINDS } from "../../../shared/protocol/run-kinds.ts";
import { type Client, path } from "../fleet/client.ts";
import type { ShownPlan } from "../render/plan.ts";

export async function awaitRun(client: Client, id: string, onWait: (run: RunView) => void): Promise<RunView> {
  for (;;) {
    const run = await client.poll<RunView>(path`/v1/runs/${id}`, { waitMs: 3 * SECOND });
    if (isFinal(run.state)) return run;
    onWait(run);
  }
}

/** A dry run's result is its plan. */
export async function planToShow(client: Client, run: RunView): Promise<ShownPlan | undefined> {
  return !RUN_KINDS[run.kind].executesPlan && run.state === "changed"
    ? client.get(path`/v1/runs/${run.id}/plan`)
    : undefined;
}

/** Passes on the output so far, and with `follow` all that comes until the run ends. */
export async function streamOutput(
  client: Client,
  id: string,
  follow: boolean,
  onOutput: (step: string, text: string) => void,
): Promise<void> {
  let page = await client.get<LiveOutput>(path`/v1/runs/${id}/output`);
  for (;;) {
    for (const { step, text } of page.chunks) onOutput(step, text);
    if (page.ended || !follow) return;
    page = await client.poll<LiveOutput>(path`/v1/runs/${id}/output`, { after: page.next, waitMs: 200 });
  }
}
