import { Argument, type Command, Option } from "commander";
import { printEntries } from "../../../shared/pipeline/explain/entries.ts";
import { inspectSyntax } from "../../../shared/pipeline/inspect.ts";
import { withInspection } from "../language/inspection.ts";
import { modulePrefix } from "../../../shared/protocol/policy/module-files.ts";
import { accept } from "../local/accept.ts";
import { readPolicyDirectory } from "../local/read-policy.ts";
import { addSessionOptions, type SessionOptions } from "../local/session.ts";
import { examples, jsonOption } from "../support/options.ts";
import { plain, printJson, printResult } from "../support/output.ts";

const STAGES = ["ast", "resolved", "reduced", "steps"] as const;

const HELP = `
Stages:
  ast       the manifests as they were parsed, with variables intact
  resolved  every declaration of the node, with its values
  reduced   the same without what this machine already fulfils
  steps     only the execs that remain, with the order between them
${examples("mosa inspect resolved ./policy --node web-1")}`;

interface Options extends SessionOptions {
  readonly json?: true;
}

export function define(command: Command): void {
  addSessionOptions(command)
    .addArgument(new Argument("<stage>", "the stage whose output to print").choices(STAGES))
    .argument("<dir>", "the policy's directory")
    // Ignored. It is accepted so that the flags of `plan` work here unchanged.
    .addOption(new Option("--diff").hideHelp())
    .addOption(jsonOption())
    .addHelpText("after", HELP)
    .action(inspect);
}

async function inspect(stage: (typeof STAGES)[number], directory: string, options: Options): Promise<void> {
  if (stage === "ast") return printSyntax(directory, options);
  const entries = await withInspection(directory, options, async (inspection, session) =>
    stage === "resolved"
      ? inspection.resolved()
      : accept(inspection[stage](await session.snapshot({ probesFor: () => inspection.probes }))),
  );
  if (options.json) printJson({ declarations: entries });
  else if (entries.length > 0) printResult(plain(printEntries(entries)));
}

async function printSyntax(directory: string, { json }: Options): Promise<void> {
  const { own, modules } = await readPolicyDirectory(directory);
  const manifests = [
    accept(inspectSyntax(own)),
    ...modules.map(({ name, files }) => accept(inspectSyntax(files, modulePrefix(name)))),
  ].flat();
  if (json) return printJson({ manifests });
  const texts = manifests.map(({ file, text }) => (manifests.length > 1 ? `// ${file}\n${text}` : text));
  printResult(plain(texts.join("\n").trimEnd()));
}
