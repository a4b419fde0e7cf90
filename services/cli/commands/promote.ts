import type { Command } from "commander";
import type { Promoted, PromoteBody } from "../../../shared/protocol/api/revisions.ts";
import { asEnvironmentName } from "../access/names.ts";
import { Client } from "../fleet/client.ts";
import { withTargets } from "../fleet/targeting.ts";
import { rollOut, type StartOptions, withStartOptions } from "../rollouts/start.ts";
import { examples } from "../support/options.ts";
import { printProgress, printWarning } from "../support/output.ts";

interface Options extends StartOptions {
  readonly from: string;
  readonly env: string;
  readonly revision?: string;
}

export function define(command: Command): void {
  command
    .requiredOption("--from <name>", "the environment that has finished the policy", asEnvironmentName)
    .requiredOption("--env <name>", "the environment to roll it out in", asEnvironmentName)
    .option("--revision <id>", "which of the revisions that it has finished (default: its current one)");
  withStartOptions(withTargets(command))
    .addHelpText("after", examples("mosa promote --from staging --env prod --batch 10%"))
    .action(promote);
}

async function promote({ from, env, revision, ...options }: Options): Promise<void> {
  const client = new Client();
  const body: PromoteBody = { from, environment: env, revision };
  const { source, unfinished, ...pushed } = await client.post<Promoted>("/v1/revisions/promote", body);
  if (unfinished !== null)
    printWarning(
      `The newer rollout ${unfinished} in ${from} is not done, so its policy is not the one promoted.`,
    );
  printProgress(`Revision ${source.slice(0, 12)} of ${from} is ${pushed.revision.slice(0, 12)} in ${env}.`);
  await rollOut(client, pushed, options);
}
