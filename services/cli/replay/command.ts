import { writeFileSync } from "node:fs";
import type { Command } from "commander";
import { explained } from "../../../shared/host/files/errors.ts";
import type { Recording, ReplayView } from "../../../shared/protocol/api/replays.ts";
import { Client, path } from "../fleet/client.ts";
import { renderDiagnostics } from "../language/diagnostics.ts";
import { examples, jsonOption } from "../support/options.ts";
import { painterFor, printJson, printResult } from "../support/output.ts";
import { renderComparison } from "./comparison.ts";

interface Options {
  readonly export?: string;
  readonly json?: boolean;
}

export function defineReplay(runs: Command): void {
  runs
    .command("replay <run>")
    .description("Evaluate a past run again from its stored inputs, and confirm the same plan")
    .option("--export <file>", "write the inputs to a file instead, for mosa plan --replay")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      examples("mosa runs replay k3x9q0v7m2c8ra", "mosa runs replay k3x9q0v7m2c8ra --export run.json"),
    )
    .action((id: string, options: Options) =>
      options.export === undefined ? replay(id, options) : exportRun(id, options.export, options),
    );
}

async function replay(id: string, { json }: Options): Promise<void> {
  const view = await new Client().post<ReplayView>(path`/v1/runs/${id}/replay`);
  if (!view.same) process.exitCode = 1;
  if (json) return printJson(view);
  const paint = painterFor(process.stdout);
  if (view.diagnostics.length > 0) printResult(`${renderDiagnostics(view.diagnostics, paint)}\n`);
  printResult(renderComparison({ ...view, planned: view.outcome === "planned" }, paint));
}

async function exportRun(id: string, file: string, { json }: Options): Promise<void> {
  const recording = await new Client().get<Recording>(path`/v1/runs/${id}/recording`);
  try {
    writeFileSync(file, `${JSON.stringify(recording, null, 2)}\n`, { mode: 0o600 });
  } catch (error) {
    throw explained(error, `write ${file}`);
  }
  const node = recording.configuration.name;
  if (json) printJson({ run: id, node, file });
  else printResult(`Wrote the inputs of run ${id} on ${node}. Replay it with: mosa plan --replay ${file}`);
}
