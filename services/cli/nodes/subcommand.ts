import { type Command, InvalidArgumentError } from "commander";
import { isNodeName } from "../../../shared/protocol/names.ts";
import { examples, jsonOption } from "../support/options.ts";
import { printProgress } from "../support/output.ts";

/** Adds a subcommand with examples and `--json`. */
export function subcommand(parent: Command, name: string, description: string, ...lines: string[]): Command {
  return parent
    .command(name)
    .description(description)
    .addOption(jsonOption())
    .addHelpText("after", examples(...lines));
}

export function asNodeName(text: string): string {
  if (isNodeName(text)) return text;
  throw new InvalidArgumentError("A node's name has up to 255 letters, digits, '_', '.', ':' and '-'.");
}

export function remindOfNextRun(): void {
  printProgress("Edits are not staged: each takes effect at its node's next run.");
}
