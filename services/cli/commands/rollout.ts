import { type Command, Option } from "commander";
import type { RolloutAction, RolloutState, RolloutSummary } from "../../../shared/protocol/api/rollouts.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { Client, path } from "../fleet/client.ts";
import { attach, type AttachOptions, showRollout } from "../rollouts/attach.ts";
import { rolloutTable } from "../rollouts/render.ts";
import { previewRollback } from "../rollouts/rollback-preview.ts";
import { defineStart } from "../rollouts/start.ts";
import { asCount, examples, jsonOption } from "../support/options.ts";
import { printJsonOrText } from "../support/output.ts";

interface ActionOptions extends AttachOptions {
  readonly dryRun?: boolean;
  readonly prune?: boolean;
}

interface ListOptions {
  readonly state?: RolloutState;
  readonly env?: string;
  readonly limit: number;
  readonly json?: boolean;
}

const STATES: readonly RolloutState[] = ["running", "paused", "halted", "done", "aborted", "rolled_back"];
const EXAMPLE_ID = "k3x9q0v7m2c8ra";

export function define(command: Command): void {
  command.addHelpText("after", examples("mosa rollout start ./policy", "mosa rollout status"));
  defineStart(command.command("start"));
  command
    .command("list")
    .description("List rollouts, newest first")
    .addOption(new Option("--state <state>", "only those in this state").choices(STATES))
    .option("--env <name>", "only this environment's")
    .option("--limit <count>", "how many to list", asCount, 20)
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa rollout list --state halted"))
    .action(list);
  command
    .command("status [rollout]")
    .description("Show a rollout and its nodes; by default the newest")
    .option("-f, --follow", "attach to it, and exit as 'start' would")
    .addOption(jsonOption())
    .addHelpText("after", examples(`mosa rollout status --follow ${EXAMPLE_ID}`))
    .action(status);

  defineAction(command, "pause", "Let the current wave end, and start no other");
  defineAction(command, "resume", "Continue a paused rollout, or past the failures of a halted one");
  defineAction(command, "abort", "End a rollout, and leave its nodes as they are");
  defineAction(command, "retry", "Run only the failed nodes again, then continue");
  defineAction(command, "rollback", "Converge the nodes that it touched to their earlier revision");
}

function defineAction(parent: Command, action: RolloutAction, description: string): void {
  const command = parent.command(`${action} <rollout>`).description(description);
  const startsWaves = action !== "pause" && action !== "abort";
  if (startsWaves) command.option("--detach", "do not wait for it");
  if (action === "rollback")
    command
      .option("--prune", "take back what it added, even if its policy does not prune")
      .addOption(new Option("--dry-run", "only show what it would change").conflicts("detach"));
  command
    .addOption(jsonOption())
    .addHelpText("after", examples(`mosa rollout ${action} ${EXAMPLE_ID}`))
    .action(async (id: string, options: ActionOptions) => {
      const client = new Client();
      if (options.prune) await requirePruningServer(client, id);
      const query = options.prune ? "?prune=true" : "";
      if (options.dryRun) return previewRollback(client, id, query, options);
      const { next: after } = await client.get<{ next: number }>(path`/v1/rollouts/${id}/progress`);
      const { rollback } = await client.post<RolloutSummary>(path`/v1/rollouts/${id}/${action}` + query);
      const successStates: RolloutState[] = [rollback ? "rolled_back" : "done", "paused"];
      await (startsWaves
        ? attach(client, id, { ...options, after, successStates })
        : showRollout(client, id, options));
    });
}

/** A server of the first release would ignore the query, and roll back without pruning. */
async function requirePruningServer(client: Client, id: string): Promise<void> {
  const { takesBack } = await client.get<Partial<RolloutSummary>>(path`/v1/rollouts/${id}`);
  if (takesBack === undefined)
    throw new UserError("The server is too old for --prune, so nothing was rolled back.");
}

async function list({ state, env, limit, json }: ListOptions): Promise<void> {
  const rollouts = await new Client().list<RolloutSummary>(
    "/v1/rollouts",
    { state, environment: env },
    limit,
  );
  printJsonOrText({ json }, rollouts, rollouts.length > 0 ? rolloutTable(rollouts) : "No rollouts.");
}

async function status(
  given: string | undefined,
  options: { follow?: boolean; json?: boolean },
): Promise<void> {
  const client = new Client();
  const id = given ?? (await client.list<RolloutSummary>("/v1/rollouts", {}, 1))[0]?.id;
  if (id === undefined)
    throw new UserError("There is no rollout yet; start one with 'mosa rollout start DIR'.");
  await (options.follow
    ? attach(client, id, { ...options, successStates: ["done"] })
    : showRollout(client, id, options));
}
