import { Command } from "commander";
import { UserError } from "../../shared/protocol/errors.ts";
import { MOSA_VERSION } from "../../shared/protocol/version.ts";
import { COMMAND_GROUPS } from "./command-table.ts";
import { examples } from "./support/options.ts";
import { printError } from "./support/output.ts";

export interface CommandModule {
  define(command: Command): void;
}

type CommandLoader = (name: string) => Promise<CommandModule>;

export async function runProgram(load: CommandLoader): Promise<void> {
  // `mosa … | head` closes the pipe early, which is not an error.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (error.code !== "EPIPE") throw error;
    });
  }
  try {
    const program = await buildProgram(process.argv.slice(2), load);
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    printError(error.message);
    process.exitCode = 1;
  }
}

/** Only the command that the arguments name is loaded: imports are most of a short command's time. */
async function buildProgram(args: readonly string[], load: CommandLoader): Promise<Command> {
  const wanted = args[0] === "help" ? args[1] : args[0];
  const program = new Command("mosa")
    .description("Keep a fleet of Linux servers in the state that a policy describes.")
    .version(MOSA_VERSION)
    .enablePositionalOptions()
    .addHelpText("after", examples("mosa demo", "mosa plan ./policy", "mosa rollout start ./policy"));
  for (const [heading, commands] of Object.entries(COMMAND_GROUPS)) {
    for (const [name, summary] of Object.entries(commands)) {
      const command = program.command(name).description(summary).helpGroup(heading);
      if (name === wanted) (await load(name)).define(command);
    }
  }
  return program;
}
