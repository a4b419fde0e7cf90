import { type Command, Option } from "commander";
import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import { DAY } from "../../../shared/protocol/duration.ts";
import { Client } from "../fleet/client.ts";
import { chooseRevision, type PolicyOptions, withPolicyAndTargets } from "../fleet/targeting.ts";
import { renderMarkdown } from "../previews/markdown.ts";
import { requestPreview } from "../previews/request.ts";
import { renderPreview } from "../previews/text.ts";
import { asDurationWithin, examples, jsonOption } from "../support/options.ts";
import { painterFor, printJson, printResult } from "../support/output.ts";

interface Options extends PolicyOptions {
  readonly select?: string;
  readonly exclude?: string[];
  readonly diff?: boolean;
  readonly live?: boolean;
  readonly timeout?: number;
  readonly format: "text" | "markdown" | "json";
  readonly json?: boolean;
  readonly detailedExitcode?: boolean;
}

export function define(command: Command): void {
  withPolicyAndTargets(command)
    .option("--diff", "show how the content of files changes")
    .option("--live", "take fresh snapshots first, which runs the policy's guards on the nodes")
    .option(
      "--timeout <duration>",
      "how long --live waits for the nodes (default: 5m)",
      asDurationWithin(1, DAY),
    )
    .addOption(
      new Option("--format <format>", "markdown suits a pull request")
        .choices(["text", "markdown", "json"])
        .default("text"),
    )
    .addOption(jsonOption().conflicts("format"))
    .option("--detailed-exitcode", "exit with 2 when a node will change, or may")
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
  const { select, exclude, diff, live, timeout, format } = options;
  const client = new Client();
  const pushed = await chooseRevision(client, directory, options);
  const view = await requestPreview(client, { ...pushed, select, exclude, diff, live, timeoutMs: timeout });
  if (options.json || format === "json") printJson(view);
  else
    printResult(
      format === "markdown" ? renderMarkdown(view) : renderPreview(view, painterFor(process.stdout)),
    );
  process.exitCode = exitCodeOf(view, options);
}

function exitCodeOf({ tally }: PreviewView, { detailedExitcode }: Options): number {
  if (tally.error > 0) return 1;
  return detailedExitcode && tally.changed + tally["may-change"] > 0 ? 2 : 0;
}
