import { type Command, Option } from "commander";
import type { RunSummary, RunView } from "../../../shared/protocol/api/runs.ts";
import { ACTIVE_RUN_STATES, FINAL_RUN_STATES, isFinal } from "../../../shared/protocol/run.ts";
import { Client, path } from "../fleet/client.ts";
import { defineReplay } from "../replay/command.ts";
import { printLogs } from "../runs/logs.ts";
import { runDetails, runHeadline, runProperties, runTable } from "../runs/render.ts";
import { planToShow } from "../runs/watch.ts";
import { asCount, examples, jsonOption } from "../support/options.ts";
import { type JsonOption, painterFor, printJson, printResult, printJsonOrText } from "../support/output.ts";

interface ListOptions extends JsonOption {
  readonly node?: string;
  readonly state?: string;
  readonly rollout?: string;
  readonly limit: number;
}

export function define(command: Command): void {
  command.addHelpText("after", examples("mosa runs list --node web-1"));
  command
    .command("list")
    .description("List runs, newest first, those that are queued included")
    .option("--node <name>", "only this node's")
    .addOption(
      new Option("--state <state>", "only those in this state").choices([
        ...ACTIVE_RUN_STATES,
        ...FINAL_RUN_STATES,
      ]),
    )
    .option("--rollout <id>", "only this rollout's")
    .option("--limit <count>", "how many to list", asCount, 50)
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa runs list --state failed"))
    .action(list);
  command
    .command("show <run>")
    .description("Show a run and each of its steps")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa runs show k3x9q0v7m2c8ra"))
    .action(show);
  command
    .command("logs <run>")
    .description("Print the output of a run's steps")
    .option("-f, --follow", "keep printing until the run ends")
    .option("--json", "print a line of JSON for each piece of output")
    .addHelpText("after", examples("mosa runs logs --follow k3x9q0v7m2c8ra"))
    .action((id: string, options: JsonOption & { follow?: boolean }) => printLogs(new Client(), id, options));
  command
    .command("cancel <run>")
    .description("Cancel a run; a step that is running is killed")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa runs cancel k3x9q0v7m2c8ra"))
    .action(cancel);
  defineReplay(command);
}

async function list({ json, limit, ...filter }: ListOptions): Promise<void> {
  const runs = await new Client().list<RunSummary>("/v1/runs", filter, limit);
  printJsonOrText({ json }, runs, runs.length > 0 ? runTable(runs) : "No runs.");
}

async function show(id: string, { json }: JsonOption): Promise<void> {
  const client = new Client();
  const run = await client.get<RunView>(path`/v1/runs/${id}`);
  const plan = await planToShow(client, run);
  if (json) return printJson({ ...run, plan });
  const paint = painterFor(process.stdout);
  const details = runDetails(run, plan, paint, true);
  printResult(`${runHeadline(run, paint)}\n${runProperties(run)}${details && `\n\n${details}`}`);
}

async function cancel(id: string, { json }: JsonOption): Promise<void> {
  const run = await new Client().post<RunSummary>(path`/v1/runs/${id}/cancel`);
  if (json) printJson(run);
  else if (isFinal(run.state)) printResult(`Run ${run.id} on ${run.node} ended as ${run.state}.`);
  else printResult(`Run ${run.id} on ${run.node} will end once its agent has stopped the running step.`);
}
