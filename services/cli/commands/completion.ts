import { Argument, type Command } from "commander";
import { bashScript } from "../completion/bash.ts";
import { fishScript } from "../completion/fish.ts";
import { outline } from "../completion/outline.ts";
import { zshScript } from "../completion/zsh.ts";
import type { CommandModule } from "../program.ts";
import { examples } from "../support/options.ts";
import { printResult } from "../support/output.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export function define(command: Command): void {
  command
    .addArgument(new Argument("<shell>", "the shell to complete in").choices(Object.keys(SCRIPTS)))
    .addHelpText(
      "after",
      examples(
        "mosa completion bash > ~/.local/share/bash-completion/completions/mosa",
        'mosa completion zsh > "${fpath[1]}/_mosa"',
        "mosa completion fish > ~/.config/fish/completions/mosa.fish",
      ),
    )
    .action(async (shell: keyof typeof SCRIPTS) => {
      const program = command.parent ?? command;
      // Commands are loaded on demand, so the others have no flags or subcommands yet.
      for (const other of program.commands.filter((each) => each !== command))
        ((await import(`../commands/${other.name()}.ts`)) as CommandModule).define(other);
      printResult(SCRIPTS[shell](outline(program)));
    });
}
