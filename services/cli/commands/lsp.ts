import type { Command } from "commander";
import { startLanguageServer } from "../../lsp/server.ts";

export function define(command: Command): void {
  command
    .option("--stdio", "changes nothing: some editors pass it")
    .addHelpText(
      "after",
      "\nAn editor starts it, and speaks the Language Server Protocol on its standard input and output.",
    )
    .action(() => startLanguageServer(process.stdin, process.stdout));
}
