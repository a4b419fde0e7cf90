import type { Command } from "commander";
import { DEFAULT_ENVIRONMENT } from "../../../shared/protocol/nodes/configuration.ts";
import { asEnvironmentName } from "../access/names.ts";
import { Client } from "../fleet/client.ts";
import { withTargets } from "../fleet/targeting.ts";
import { printPreview, type ReportOptions, withReportOptions } from "../previews/report.ts";
import { requestDrift } from "../previews/request.ts";
import { examples } from "../support/options.ts";

interface Options extends ReportOptions {
  readonly env: string;
}

export function define(command: Command): void {
  command.option(
    "--env <name>",
    "the environment whose nodes to look at",
    asEnvironmentName,
    DEFAULT_ENVIRONMENT,
  );
  withReportOptions(withTargets(command))
    .addHelpText("after", examples("mosa drift", "mosa drift --env prod --select tag=web --live"))
    .action(drift);
}

async function drift(options: Options): Promise<void> {
  const { env: environment, select, exclude, live, timeout: timeoutMs } = options;
  printPreview(await requestDrift(new Client(), { environment, select, exclude, live, timeoutMs }), options);
}
