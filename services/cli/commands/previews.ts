import type { Command } from "commander";
import type { PreviewSummary } from "../../../shared/protocol/api/previews.ts";
import { Client, path } from "../fleet/client.ts";
import { commitCell } from "../revisions/render.ts";
import { asCount, examples, jsonOption } from "../support/options.ts";
import { type JsonOption, printJsonOrText, table, toSeconds } from "../support/output.ts";

export function define(command: Command): void {
  command.addHelpText("after", examples("mosa previews list"));
  command
    .command("list")
    .description("List the last day's previews, newest first")
    .option("--limit <count>", "how many to list", asCount, 20)
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa previews list"))
    .action(list);
  command
    .command("cancel <preview>")
    .description("Stop a preview that is under way")
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa previews cancel k3x9q0v7m2c8ra"))
    .action(cancel);
}

async function list({ limit, json }: JsonOption & { readonly limit: number }): Promise<void> {
  const previews = await new Client().list<PreviewSummary>("/v1/previews", {}, limit);
  printJsonOrText({ json }, previews, previews.length > 0 ? previewTable(previews) : "No previews.");
}

async function cancel(id: string, options: JsonOption): Promise<void> {
  const preview = await new Client().post<PreviewSummary>(path`/v1/previews/${id}/cancel`);
  printJsonOrText(options, preview, `Preview ${id} is cancelled.`);
}

function previewTable(previews: readonly PreviewSummary[]): string {
  return table([
    ["PREVIEW", "STATE", "ENV", "REVISION", "COMMIT", "STARTED", "BY", "NODES"],
    ...previews.map((preview) => [
      preview.id,
      preview.cancelledBy ? "cancelled" : preview.state,
      preview.environment,
      preview.revision?.slice(0, 12) ?? "-",
      commitCell(preview.commit),
      toSeconds(preview.startedAt),
      preview.by,
      `${preview.evaluated} of ${preview.total}`,
    ]),
  ]);
}
