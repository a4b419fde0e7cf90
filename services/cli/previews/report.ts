import { type Command, Option } from "commander";
import type { PreviewView } from "../../../shared/protocol/api/previews.ts";
import { DAY } from "../../../shared/protocol/duration.ts";
import { asDurationWithin, jsonOption } from "../support/options.ts";
import { painterFor, printJson, printResult } from "../support/output.ts";
import { renderMarkdown } from "./markdown.ts";
import { renderPreview } from "./text.ts";

/** What `mosa preview` and `mosa drift` share. */
export interface ReportOptions {
  readonly select?: string;
  readonly exclude?: string[];
  readonly live?: boolean;
  readonly timeout?: number;
  readonly format: "text" | "markdown" | "json";
  readonly json?: boolean;
  readonly detailedExitcode?: boolean;
}

export function withReportOptions(command: Command): Command {
  return command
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
    .option("--detailed-exitcode", "exit with 2 when a node will change, or may");
}

/** Also sets the exit code. */
export function printPreview(view: PreviewView, options: ReportOptions): void {
  const { json, format } = options;
  if (json || format === "json") printJson(view);
  else
    printResult(
      format === "markdown" ? renderMarkdown(view) : renderPreview(view, painterFor(process.stdout)),
    );
  process.exitCode = exitCodeOf(view, options);
}

function exitCodeOf({ tally }: PreviewView, { detailedExitcode }: ReportOptions): number {
  if (tally.error > 0) return 1;
  return detailedExitcode && tally.changed + tally["may-change"] > 0 ? 2 : 0;
}
