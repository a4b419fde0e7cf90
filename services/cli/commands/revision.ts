import { type Command, InvalidArgumentError } from "commander";
import type { RevisionSummary, RevisionView } from "../../../shared/protocol/api/revisions.ts";
import { asEnvironmentName } from "../access/names.ts";
import { Client, path } from "../fleet/client.ts";
import { diffRevisions } from "../revisions/diff.ts";
import { exportRevision } from "../revisions/export.ts";
import { renderRevision, revisionTable } from "../revisions/render.ts";
import { asCount, examples, jsonOption } from "../support/options.ts";
import { type JsonOption, painterFor, printJsonOrText } from "../support/output.ts";

interface ListOptions extends JsonOption {
  readonly env?: string;
  readonly commit?: string;
  readonly rolledOut?: boolean;
  readonly limit: number;
}

const EXAMPLE_ID = "5d41c07be9a2";

export function define(command: Command): void {
  command.addHelpText("after", examples("mosa revision list --env prod --rolled-out"));
  command
    .command("list")
    .description("List revisions, the last pushed first")
    .option("--env <name>", "only this environment's", asEnvironmentName)
    .option("--commit <id>", "only those that were pushed from this git commit", asCommitId)
    .option("--rolled-out", "only those that a rollout was started with")
    .option("--limit <count>", "how many to list", asCount, 20)
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa revision list --env prod --rolled-out"))
    .action(list);
  command
    .command("show <revision>")
    .description("Show a revision's commit, pushes, rollouts and files")
    .addOption(jsonOption())
    .addHelpText("after", examples(`mosa revision show ${EXAMPLE_ID}`))
    .action(show);
  command
    .command("diff <revision> [other]")
    .description(
      "Show what differs from one revision to another, or from its environment's current one to it",
    )
    .addOption(jsonOption())
    .addHelpText("after", examples(`mosa revision diff ${EXAMPLE_ID} 9b07e3f1c6d8`))
    .action(diffRevisions);
  command
    .command("export <revision> <dir>")
    .description("Write a revision's files to a new or empty directory")
    .addOption(jsonOption())
    .addHelpText("after", examples(`mosa revision export ${EXAMPLE_ID} ./last-week`))
    .action(exportRevision);
}

async function list({ env, commit, rolledOut, limit, json }: ListOptions): Promise<void> {
  const query = { environment: env, commit, rolledOut };
  const revisions = await new Client().list<RevisionSummary>("/v1/revisions", query, limit);
  printJsonOrText({ json }, revisions, revisions.length > 0 ? revisionTable(revisions) : "No revisions.");
}

async function show(id: string, options: JsonOption): Promise<void> {
  const revision = await new Client().get<RevisionView>(path`/v1/revisions/${id}`);
  printJsonOrText(options, revision, renderRevision(revision, painterFor(process.stdout)));
}

function asCommitId(text: string): string {
  const id = /^([0-9a-f]{4,64})(?:-dirty)?$/.exec(text)?.[1];
  if (id === undefined) throw new InvalidArgumentError("Write a commit's id, or its first 4 or more digits.");
  return id;
}
