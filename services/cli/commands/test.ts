import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "commander";
import { explained } from "../../../shared/host/files/errors.ts";
import { examples, jsonOption } from "../support/options.ts";
import { type JsonOption, painterFor, printJsonOrText } from "../support/output.ts";
import { junitOf } from "../testing/junit.ts";
import { renderReport } from "../testing/report.ts";
import { runTests, type TestOptions } from "../testing/runner.ts";

export function define(command: Command): void {
  command
    .argument("[dir]", "the policy's directory", ".")
    .option("--filter <text>", "only the tests that have this in their name or path")
    .option("--update", "write the snapshots that are missing or differ, and remove those of no test")
    .option("--strict", "fail on warnings that a test does not expect")
    .option("--junit <file>", "also write the results as JUnit XML")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      `\nIt reads nothing of this machine, and changes nothing on it.\n${examples("mosa test ./policy", "mosa test --filter web --update")}`,
    )
    .action(test);
}

async function test(
  directory: string,
  options: TestOptions & JsonOption & { junit?: string },
): Promise<void> {
  const report = await runTests(directory, options);
  if (!report.ok) process.exitCode = 1;
  printJsonOrText(options, report, renderReport(report, painterFor(process.stdout)));
  if (options.junit !== undefined) writeJunit(options.junit, junitOf(report));
}

function writeJunit(path: string, xml: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, xml);
  } catch (error) {
    throw explained(error, `write ${path}`);
  }
}
