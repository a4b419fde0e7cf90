import type { Command, Option } from "commander";
import { shellQuote } from "../../../shared/host/process/command.ts";

export interface Suggestion {
  readonly text: string;
  readonly description: string;
}

export interface Flag extends Suggestion {
  /** Missing for a switch. */
  readonly value?: ValueKind;
}

/** A list of choices, a file's path, or free text. */
export type ValueKind = readonly string[] | "path" | "text";

/** What can be typed after one command or subcommand. */
export interface CommandOutline {
  /** The words that lead here, such as `mosa node tag`. */
  readonly path: string;
  readonly subcommands: readonly Suggestion[];
  readonly flags: readonly Flag[];
  /** The choices of its first argument if it has any, else the kind of all its arguments. */
  readonly operand: ValueKind;
}

const PATH_LIKE = /dir|file|path|policy/i;

export function outline(command: Command, path = command.name()): CommandOutline[] {
  const operands = command.registeredArguments;
  const own: CommandOutline = {
    path,
    subcommands: command.commands.map((each) => ({ text: each.name(), description: each.description() })),
    flags: command.createHelp().visibleOptions(command).flatMap(flagsOf),
    operand:
      operands[0]?.argChoices ?? (operands.some((each) => PATH_LIKE.test(each.name())) ? "path" : "text"),
  };
  return [own, ...command.commands.flatMap((each) => outline(each, `${path} ${each.name()}`))];
}

function flagsOf({ short, long, description, required, argChoices, flags }: Option): Flag[] {
  const placeholder = flags.split("<")[1] ?? "";
  const value = required ? (argChoices ?? (PATH_LIKE.test(placeholder) ? "path" : "text")) : undefined;
  return [short, long].flatMap((text) => (text === undefined ? [] : [{ text, description, value }]));
}

/** For a `case` in bash or zsh: the pattern that every command's path matches. */
export function anyPath(outlines: readonly CommandOutline[]): string {
  return outlines.map(({ path }) => shellQuote(path)).join("|");
}
