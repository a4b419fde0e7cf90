import { Command } from "commander";
import { MOSA_VERSION } from "../../shared/protocol/version.ts";
import { COMMAND_GROUPS } from "./command-table.ts";
import { examples } from "./support/options.ts";

interface CommandModule {
  define(command: Command): void;
}

/** Only the command that the arguments name is loaded: imports are most of a short command's time. */
export async function buildProgram(args: readonly string[]): Promise<Command> {
  const wanted = args[0] === "help" ? args[1] : args[0];
  const program = new Command("mosa")
    .description("Keep a fleet of Linux servers in the state that a policy describes.")
    .version(MOSA_VERSION)
    .enablePositionalOptions()
    .addHelpText("after", examples("mosa demo", "mosa plan ./policy", "mosa rollout start ./policy"));
  for (const [heading, commands] of Object.entries(COMMAND_GROUPS)) {
    for (const [name, summary] of Object.entries(commands)) {
      const command = program.command(name).description(summary).helpGroup(heading);
      if (name === wanted) ((await import(`./commands/${name}.ts`)) as CommandModule).define(command);
    }
  }
  return program;
}
