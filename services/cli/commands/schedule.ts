import { type Command, InvalidArgumentError } from "commander";
import type {
  CreateScheduleBody,
  ScheduledNode,
  ScheduleView,
} from "../../../shared/protocol/api/schedules.ts";
import { SCHEDULE_NAME_PATTERN } from "../../../shared/protocol/names.ts";
import { DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import { DAY, SECOND } from "../../../shared/protocol/duration.ts";
import { asEnvironmentName } from "../access/names.ts";
import { Client, path } from "../fleet/client.ts";
import { describeSchedule, scheduledNodeTable, scheduleTable } from "../schedules/render.ts";
import { asDurationWithin, examples, jsonOption } from "../support/options.ts";
import { type JsonOption, printJsonOrText } from "../support/output.ts";

interface CreateOptions extends JsonOption {
  readonly every: number;
  readonly env: string;
  readonly select?: string;
  readonly dryRun?: boolean;
}

export function define(command: Command): void {
  const subcommand = (usage: string, description: string, ...calls: string[]): Command =>
    command
      .command(usage)
      .description(description)
      .addOption(jsonOption())
      .addHelpText("after", examples(...calls.map((call) => `mosa schedule ${call}`)));

  command.addHelpText("after", examples("mosa schedule create hourly --every 1h"));
  subcommand(
    "create",
    "Run every node once in each interval, spread evenly over it",
    "create hourly --every 1h",
    "create db-drift --every 10m --dry-run --select tag=db",
  )
    .argument("<name>", "its name", asScheduleName)
    .requiredOption("--every <duration>", "the interval, from 1s to 30d", asDurationWithin(SECOND, 30 * DAY))
    .option("--dry-run", "only report drift, and change nothing")
    .option("--env <name>", "the environment whose nodes run", asEnvironmentName, DEFAULT_ENVIRONMENT)
    .option("--select <selector>", "only the nodes that match, now or later")
    .action(create);
  subcommand("list", "List the schedules", "list").action(list);
  subcommand("show <name>", "Show a schedule's nodes, their drift and their next runs", "show hourly").action(
    show,
  );
  for (const [verb, description] of [
    ["pause", "Queue no more runs until it is resumed"],
    ["resume", "Resume a paused schedule"],
  ] as const) {
    subcommand(`${verb} <name>`, description, `${verb} hourly`).action(
      async (name: string, options: JsonOption) =>
        printSchedule(await new Client().post(path`/v1/schedules/${name}/${verb}`), options),
    );
  }
  subcommand("delete <name>", "Delete a schedule; runs that it has queued continue", "delete hourly").action(
    remove,
  );
}

function asScheduleName(text: string): string {
  if (new RegExp(SCHEDULE_NAME_PATTERN).test(text)) return text;
  throw new InvalidArgumentError(
    "A schedule's name has up to 64 letters, digits, '_', '.' and '-', and begins with a letter or a digit.",
  );
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const { every, env, select, dryRun } = options;
  const body: CreateScheduleBody = { name, everyMs: every, environment: env, select, dryRun };
  printSchedule(await new Client().post("/v1/schedules", body), options);
}

function printSchedule(schedule: ScheduleView, options: JsonOption): void {
  printJsonOrText(options, schedule, describeSchedule(schedule));
}

async function list({ json }: JsonOption): Promise<void> {
  const schedules = await new Client().list<ScheduleView>("/v1/schedules");
  printJsonOrText({ json }, schedules, schedules.length > 0 ? scheduleTable(schedules) : "No schedules.");
}

async function show(name: string, { json }: JsonOption): Promise<void> {
  const client = new Client();
  const schedule = await client.get<ScheduleView>(path`/v1/schedules/${name}`);
  const nodes = await client.list<ScheduledNode>(path`/v1/schedules/${name}/nodes`);
  printJsonOrText(
    { json },
    { ...schedule, nodes },
    `${describeSchedule(schedule)}\n\n${scheduledNodeTable(nodes)}`,
  );
}

async function remove(name: string, { json }: JsonOption): Promise<void> {
  const schedule = await new Client().send<ScheduleView>({
    method: "DELETE",
    path: path`/v1/schedules/${name}`,
  });
  printJsonOrText({ json }, schedule, `Deleted the schedule ${schedule.name}.`);
}
