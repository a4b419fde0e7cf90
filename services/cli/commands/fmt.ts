import { statSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { readOwnFiles } from "../../../shared/host/open-policy.ts";
import { formatManifest } from "../../../shared/pipeline/format.ts";
import type { Diagnostic, Outcome } from "../../../shared/protocol/diagnostic.ts";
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

async function formatFiles(paths: readonly string[], { check, json }: Options): Promise<void> {
  const changed: string[] = [];
  const diagnostics: Diagnostic[] = [];
  const found = await Promise.all(paths.map(manifestsAt));
  diagnostics.push(...found.flatMap((outcome) => outcome.diagnostics));
  for (const [path, bytes] of found.flatMap((outcome) => (outcome.ok ? outcome.value : []))) {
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

/** Those of a policy's modules are for their authors to format. */
async function manifestsAt(path: string): Promise<Outcome<(readonly [string, Uint8Array])[]>> {
  if (path.endsWith(".ms") && !statSync(path, { throwIfNoEntry: false })?.isDirectory())
    return { ok: true, value: [[path, readManifest(path)]], diagnostics: [] };
  const read = await readOwnFiles(path);
  if (!read.ok) return read;
  const manifests = [...read.value.own].filter(([name]) => isManifest(name));
  return { ...read, value: manifests.map(([name, bytes]) => [join(path, name), bytes]) };
}
