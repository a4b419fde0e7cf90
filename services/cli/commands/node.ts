import type { Command } from "commander";
import { defineAttributeCommands } from "../nodes/attribute-commands.ts";
import { defineDocumentCommands } from "../nodes/document-commands.ts";
import { defineListCommands } from "../nodes/list-commands.ts";
import { defineLockAndRevokeCommands, defineStatusCommands } from "../nodes/status-commands.ts";
import { defineTransferCommands } from "../nodes/transfer-commands.ts";
import { examples } from "../support/options.ts";

export function define(command: Command): void {
  command
    .configureHelp({ subcommandTerm: (subcommand) => subcommand.name() })
    .addHelpText(
      "after",
      examples(
        "mosa node list --select env=prod",
        "mosa node run-list add web-1 'role[web]'",
        "mosa node edit web-1",
      ),
    );
  defineStatusCommands(command);
  defineDocumentCommands(command);
  defineListCommands(command);
  defineAttributeCommands(command);
  defineLockAndRevokeCommands(command);
  defineTransferCommands(command);
}
