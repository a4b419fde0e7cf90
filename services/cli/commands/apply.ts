import { randomUUID } from "node:crypto";
import type { Command } from "commander";
import { UserError } from "../../../shared/protocol/errors.ts";
import { STOPPED, finalStateOf } from "../../../shared/protocol/stage-progress.ts";
import { missingSecrets, planCatalog, resolveCatalog } from "../local/evaluate.ts";
import type { AppliedStep, ApplyOptions } from "../local/execute-plan.ts";
import { addOutputOptions, signalChanges } from "../local/options.ts";
import { openSession } from "../local/session.ts";
import { renderConverged } from "../render/plan.ts";
import { summarizeResults } from "../render/results.ts";
import { examples } from "../support/options.ts";
import { painterFor, plainLine, printJson, printResult } from "../support/output.ts";

export function define(command: Command): void {
  addOutputOptions(command.argument("<dir>", "the policy"))
    .option("--allow-reboot", "run the steps that reboot the machine")
    .addHelpText(
      "after",
      examples("sudo mosa apply ./policy --diff", "mosa apply ./policy --secrets secrets.yaml --json"),
    )
    .action(apply);
}

async function apply(directory: string, options: ApplyOptions): Promise<void> {
  const session = await openSession(directory, options);
  const catalog = await resolveCatalog(session);
  const missing = missingSecrets(catalog, session.secrets);
  if (missing !== undefined) throw new UserError(missing);
  const id = `local-${randomUUID()}`;
  const lock = await session.host.lock();
  try {
    const planned = await planCatalog(catalog, session);
    const steps =
      planned.plan.stages.length === 0
        ? []
        : await (await import("../local/execute-plan.ts")).executePlan(id, planned, session, options);
    printOutcome(id, planned.plan.node, steps, options);
  } finally {
    lock.release();
  }
}

function printOutcome(id: string, node: string, steps: readonly AppliedStep[], options: ApplyOptions): void {
  const stopped = steps.some(({ reason }) => reason === STOPPED);
  const state = stopped
    ? "interrupted"
    : finalStateOf((wanted) => steps.some((step) => step.state === wanted));
  const succeeded = state === "changed" || state === "unchanged";
  if (!succeeded) process.exitCode = 1;
  else if (state === "changed") signalChanges(options);
  const paint = painterFor(process.stdout);
  if (options.json) printJson({ id, node, state, steps });
  else if (steps.every((step) => step.state === "unchanged")) printResult(renderConverged(node, paint));
  else {
    const headline = succeeded
      ? paint("green", `Applied to ${plainLine(node)}:`)
      : paint("red", `Apply ${state === "failed" ? "failed" : "was interrupted"} on ${plainLine(node)}:`);
    printResult(`\n${headline} ${summarizeResults(steps)}.`);
  }
}
