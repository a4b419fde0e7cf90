import type { Command } from "commander";
import { renderDiagnostics } from "../language/diagnostics.ts";
import { renderExplanation } from "../language/explanation.ts";
import { withInspection } from "../language/inspection.ts";
import { addSessionOptions, type SessionOptions } from "../local/session.ts";
import { examples, jsonOption } from "../support/options.ts";
import { painterFor, printJson, printProgress, printResult } from "../support/output.ts";

export function define(command: Command): void {
  addSessionOptions(command)
    .argument("<dir>", "the policy's directory")
    .argument("<reference>", "a declaration, such as file['/etc/motd'], or just its name")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples(`mosa why ./policy "file['/etc/motd']"`, "mosa why ./policy /etc/motd --node web-1"),
    )
    .action(why);
}

async function why(
  directory: string,
  reference: string,
  options: SessionOptions & { json?: true },
): Promise<void> {
  const outcome = await withInspection(directory, options, (inspection) => inspection.why(reference));
  if (!outcome.ok) {
    printProgress(renderDiagnostics(outcome.diagnostics, painterFor(process.stderr)));
    process.exitCode = 1;
  } else if (options.json) printJson(outcome.value);
  else printResult(renderExplanation(outcome.value, painterFor(process.stdout)));
}
