import type { Command } from "commander";
import { Client } from "../fleet/client.ts";
import { chooseRevision, type PolicyOptions, withPolicyAndTargets } from "../fleet/targeting.ts";
import { printPreview, type ReportOptions, withReportOptions } from "../previews/report.ts";
import { requestPreview } from "../previews/request.ts";
import { examples } from "../support/options.ts";

interface Options extends PolicyOptions, ReportOptions {
  readonly diff?: boolean;
}

export function define(command: Command): void {
  withReportOptions(withPolicyAndTargets(command).option("--diff", "show how the content of files changes"))
    .addHelpText(
      "after",
      examples(
        "mosa preview ./policy --diff",
        "mosa preview ./policy --env prod --select 'name=web-*' --live",
        "mosa preview ./policy --diff --format markdown > comment.md",
      ),
    )
    .action(preview);
}

async function preview(directory: string | undefined, options: Options): Promise<void> {
  const { select, exclude, diff, live, timeout: timeoutMs } = options;
  const client = new Client();
  const pushed = await chooseRevision(client, directory, options);
  printPreview(await requestPreview(client, { ...pushed, select, exclude, diff, live, timeoutMs }), options);
}
