import { type Command, Option } from "commander";
import { missingSecrets, planCatalog, resolveCatalog } from "../local/evaluate.ts";
import { addReportOptions } from "../local/options.ts";
import { openSession } from "../local/session.ts";
import { type PlanOptions, showPlan } from "../local/show-plan.ts";
import { examples } from "../support/options.ts";
import { printWarning } from "../support/output.ts";

export function define(command: Command): void {
  addReportOptions(command.argument("<dir>", "the policy"))
    .addOption(
      new Option("--graph [format]", "print the stages as a graph")
        .choices(["mermaid", "dot"])
        .preset("mermaid")
        .conflicts(["json", "diff"]),
    )
    .addHelpText(
      "after",
      examples(
        "mosa plan ./policy --diff",
        "mosa plan ./policy --node web-1 --facts web-1.json",
        "mosa plan ./policy --graph dot | dot -Tsvg > plan.svg",
      ),
    )
    .action(plan);
}

async function plan(directory: string, options: PlanOptions): Promise<void> {
  const session = await openSession(directory, options);
  const catalog = await resolveCatalog(session);
  const missing = missingSecrets(catalog, session.secrets);
  if (missing !== undefined) printWarning(`${missing} What depends on a secret is shown as a recheck.`);
  await showPlan(await planCatalog(catalog, session), options, session.secrets);
}
