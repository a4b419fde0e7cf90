import type { Command } from "commander";
import { readPolicyFiles } from "../../../shared/host/policy-directory.ts";
import { checkPolicy } from "../../../shared/pipeline/check.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { isManifest } from "../../../shared/protocol/policy/policy-limits.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { standardLibrary } from "../../../shared/stdlib/library.ts";
import { accept } from "../local/accept.ts";
import { examples, jsonOption } from "../support/options.ts";
import { printJson, printResult } from "../support/output.ts";

export function define(command: Command): void {
  command
    .argument("<dir>", "the policy's directory")
    .option("--strict", "fail on warnings too")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      `\nIt needs no facts, and covers every class and define, used or not.\n${examples("mosa check ./policy")}`,
    )
    .action(check);
}

async function check(directory: string, options: { strict?: true; json?: true }): Promise<void> {
  const files = readPolicyFiles(directory);
  const manifests = [...files.keys()].filter(isManifest).length;
  if (manifests === 0) throw new UserError(`${directory} holds no manifest: no file's name ends in .ms.`);
  const diagnostics = await checkPolicy({ files, library: standardLibrary() }, "author");
  const valid = diagnostics.every(({ severity }) => severity === "warning");
  const ok = options.strict ? diagnostics.length === 0 : valid;
  if (!ok) process.exitCode = 1;
  if (options.json) return printJson({ ok, diagnostics });
  accept(valid ? { ok: true, value: undefined, diagnostics } : { ok: false, diagnostics });
  const warnings = diagnostics.length > 0 ? `, ${counted(diagnostics.length, "warning")}` : "";
  printResult(`Checked ${counted(manifests, "manifest")}: no errors${warnings}.`);
}
