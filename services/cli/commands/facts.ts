import type { Command } from "commander";
import { createFactSource } from "../../../shared/host/facts/source.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { isJsonObject, type Json, valueAt } from "../../../shared/protocol/json.ts";
import { defineOption, factsDirectoryOption } from "../support/fact-options.ts";
import { examples, jsonOption } from "../support/options.ts";
import { plain, printJson, printResult, printWarning, table } from "../support/output.ts";

interface Options {
  readonly define?: readonly string[];
  readonly factsDir?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("[path]", "print only this fact, such as os.id")
    .addOption(defineOption())
    .addOption(factsDirectoryOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("mosa facts", "mosa facts os.id", "mosa facts --json > web-1.json"))
    .action(printFacts);
}

async function printFacts(path: string | undefined, options: Options): Promise<void> {
  const facts = await createFactSource({
    customDirectory: options.factsDir,
    classes: options.define ?? [],
    onWarning: printWarning,
  }).collect();
  const value = path === undefined ? facts : valueAt(facts, path);
  if (value === undefined)
    throw new UserError(`This machine has no fact '${path}'. 'mosa facts' lists them all.`);
  if (options.json) printJson(value);
  else printResult(isJsonObject(value) ? table(rowsFor(value, path)) : plain(asText(value)));
}

function rowsFor(value: Json, path: string | undefined): string[][] {
  if (!isJsonObject(value)) return [[path ?? "", asText(value)]];
  return Object.entries(value).flatMap(([key, member]) => rowsFor(member, path ? `${path}.${key}` : key));
}

function asText(value: Json): string {
  if (Array.isArray(value)) return value.map(asText).join(", ");
  return typeof value === "string" ? value : JSON.stringify(value);
}
