import type { Command } from "commander";
import type { AuditView } from "../../../shared/protocol/api/access.ts";
import { describeCommit } from "../../../shared/protocol/commit.ts";
import { Client } from "../fleet/client.ts";
import { asCount, asDuration, examples, jsonOption } from "../support/options.ts";
import { printJson, printResult, table } from "../support/output.ts";

interface Options {
  readonly by?: string;
  readonly action?: string;
  readonly subject?: string;
  readonly env?: string;
  readonly since?: number;
  readonly limit: number;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .option("--by <name>", "only what this token did; may be a glob")
    .option("--action <action>", "only this kind, such as node or rollout.start")
    .option("--subject <name>", "only what was done to this; may be a glob")
    .option("--env <name>", "only in this environment")
    .option("--since <duration>", "only entries newer than this", asDuration)
    .option("--limit <count>", "how many to list, newest first", asCount, 100)
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa audit --since 2h", "mosa audit --action node --subject 'web-*'"))
    .action(showAudit);
}

async function showAudit({ json, limit, env, since, ...filter }: Options): Promise<void> {
  const query = { ...filter, environment: env, sinceMs: since };
  const entries = await new Client().list<AuditView>("/v1/audit", query, limit);
  if (json) return printJson(entries);
  const rows = entries.map(({ at, by, action, subject, environment, detail, commit }) => [
    at,
    by,
    action,
    subject,
    environment ?? "-",
    [detail, commit && `commit ${describeCommit(commit)}`].filter(Boolean).join(", "),
  ]);
  printResult(
    rows.length > 0 ? table([["TIME", "BY", "ACTION", "SUBJECT", "ENV", "DETAIL"], ...rows]) : "No entries.",
  );
}
