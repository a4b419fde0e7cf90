import { statSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { readPolicyFiles } from "../../../shared/host/policy-directory.ts";
import { formatManifest } from "../../../shared/pipeline/format.ts";
import type { Diagnostic } from "../../../shared/protocol/diagnostic.ts";
import { isManifest } from "../../../shared/protocol/policy/policy-limits.ts";
import { readManifest, rewriteManifest } from "../language/manifest-files.ts";
import { accept } from "../local/accept.ts";
import { examples, jsonOption } from "../support/options.ts";
import { plainLine, printJson, printResult } from "../support/output.ts";

interface Options {
  readonly check?: true;
  readonly json?: true;
}

export function define(command: Command): void {
  command
    .argument(
      "<path...>",
      "a policy's directory, a manifest, or - to format standard input to standard output",
    )
    .option("--check", "change nothing, and exit 1 if a manifest is not in canonical form")
    .addOption(jsonOption())
    .addHelpText(
      "after",
      `\nIt prints the manifests that it changes.\n${examples("mosa fmt ./policy", "mosa fmt --check ./policy")}`,
    )
    .action((paths: string[], options: Options) =>
      paths.join() === "-" ? formatInput(options) : formatFiles(paths, options),
    );
}

async function formatInput({ check }: Options): Promise<void> {
  const bytes = await buffer(process.stdin);
  const text = accept(formatManifest("<stdin>", bytes));
  if (!check) process.stdout.write(text);
  else if (!bytes.equals(Buffer.from(text))) process.exitCode = 1;
}

function formatFiles(paths: readonly string[], { check, json }: Options): void {
  const changed: string[] = [];
  const diagnostics: Diagnostic[] = [];
  for (const [path, bytes] of paths.flatMap(manifestsAt)) {
    const outcome = formatManifest(path, bytes);
    diagnostics.push(...outcome.diagnostics);
    if (!outcome.ok || Buffer.from(outcome.value).equals(bytes)) continue;
    if (!check) rewriteManifest(path, outcome.value);
    if (!json) printResult(plainLine(path));
    changed.push(path);
  }
  if (diagnostics.length > 0 || (check && changed.length > 0)) process.exitCode = 1;
  if (json) printJson({ changed, diagnostics });
  else if (diagnostics.length > 0) accept({ ok: false, diagnostics });
}

function manifestsAt(path: string): (readonly [string, Uint8Array])[] {
  if (path.endsWith(".ms") && !statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return [[path, readManifest(path)]];
  return [...readPolicyFiles(path)]
    .filter(([name]) => isManifest(name))
    .map(([name, bytes]) => [join(path, name), bytes]);
}
