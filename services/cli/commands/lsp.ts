import type { Command } from "commander";
import { startLanguageServer } from "../../lsp/server.ts";
import { examples } from "../support/options.ts";

export function define(command: Command): void {
  command
    .option("--stdio", "changes nothing: some editors pass it")
    .addHelpText(
      "after",
      `\nAn editor starts it, and speaks the Language Server Protocol on its standard input and output.\n${examples("mosa lsp")}`,
    )
    .action(() => startLanguageServer(process.stdin, process.stdout));
}
