import type { Command } from "commander";
import type { QueuedRuns, QueueRunsBody, RunSummary, RunView } from "../../../shared/protocol/api/runs.ts";
import { DAY } from "../../../shared/protocol/duration.ts";
import { isSuccess } from "../../../shared/protocol/run.ts";
import { mapConcurrently } from "../../../shared/support/concurrency.ts";
import { Client } from "../fleet/client.ts";
import { runDetails, runHeadline, runTable } from "../runs/render.ts";
import { awaitRun, planToShow } from "../runs/watch.ts";
import { asDurationWithin, examples, jsonOption } from "../support/options.ts";
import { painterFor, printError, printJson, printProgress, printResult } from "../support/output.ts";

interface Options {
  readonly select?: string;
  readonly dryRun?: boolean;
  readonly allowReboot?: boolean;
  readonly allowMassRemoval?: boolean;
  readonly timeout?: number;
  readonly detach?: boolean;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[node...]", "the nodes, by name")
    .option("--select <selector>", "the nodes that match, such as tag=web,env=prod")
    .option("--dry-run", "observe and plan, but change nothing")
    .option("--allow-reboot", "also run the steps that reboot")
    .option("--allow-mass-removal", "go ahead although a node would lose most of what it has")
    .option(
      "--timeout <duration>",
      "the time that each run may take (default: 1h)",
      asDurationWithin(1, 365 * DAY),
    )
    .option("--detach", "queue the runs and do not wait for them")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa run web-1", "mosa run --select 'name=web-*' --dry-run"))
    .action(run);
}

async function run(nodes: string[], options: Options): Promise<void> {
  const { select, dryRun, allowReboot, allowMassRemoval, timeout: timeoutMs } = options;
  const client = new Client();
  const body: QueueRunsBody = {
    nodes: nodes.length > 0 ? nodes : undefined,
    select,
    dryRun,
    allowReboot,
    allowMassRemoval,
    timeoutMs,
  };
  const { runs, refused } = await client.post<QueuedRuns>("/v1/runs", body);
  for (const { node, reason } of refused) printError(`${node}: ${reason}`);
  if (refused.length > 0) process.exitCode = 1;

  if (options.detach) {
    if (options.json) printJson(runs);
    else if (runs.length > 0) printResult(runTable(runs));
    return;
  }
  process.once("SIGINT", () => {
    printProgress("\nDetached; the runs continue. See them with 'mosa runs list'.");
    process.exit(130);
  });
  const ended = await mapConcurrently(runs, 16, (queued) => follow(client, queued, options.json ?? false));
  if (options.json) printJson(ended);
  if (!ended.every(({ state }) => isSuccess(state))) process.exitCode = 1;
}

async function follow(
  client: Client,
  { id, node }: RunSummary,
  json: boolean,
): Promise<RunView & { plan?: unknown }> {
  let announced: string | undefined;
  const ended = await awaitRun(client, id, ({ state }) => {
    if (state !== announced)
      printProgress(`${node}: ${state}; follow it with 'mosa runs logs --follow ${id}'`);
    announced = state;
  });
  const plan = await planToShow(client, ended);
  if (!json) {
    const paint = painterFor(process.stdout);
    const details = runDetails(ended, plan, paint).replace(/^(?=.)/gm, "  ");
    printResult(runHeadline(ended, paint) + (details && `\n${details}`));
  }
  return { ...ended, plan };
}
