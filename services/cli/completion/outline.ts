import type { Command, Option } from "commander";
import { shellQuote } from "../../../shared/host/process/command.ts";

export interface Word {
  readonly text: string;
  readonly description: string;
}

export interface Flag extends Word {
  /** Missing for a switch. */
  readonly value?: Value;
}

/** One of some choices, a file's name, or anything. */
export type Value = readonly string[] | "path" | "text";

/** What can follow one command or subcommand. */
export interface Place {
  /** The words that lead here, such as `mosa node tag`. */
  readonly path: string;
  readonly subcommands: readonly Word[];
  readonly flags: readonly Flag[];
  /** What its arguments are. Where the first has choices, those. */
  readonly operand: Value;
}

const PATH_LIKE = /dir|file|path|policy/i;

export function outline(command: Command, path = command.name()): Place[] {
  const operands = command.registeredArguments;
  const place: Place = {
    path,
    subcommands: command.commands.map((each) => ({ text: each.name(), description: each.description() })),
    flags: command.createHelp().visibleOptions(command).flatMap(flagsOf),
    operand:
      operands[0]?.argChoices ?? (operands.some((each) => PATH_LIKE.test(each.name())) ? "path" : "text"),
  };
  return [place, ...command.commands.flatMap((each) => outline(each, `${path} ${each.name()}`))];
}

function flagsOf({ short, long, description, required, argChoices, flags }: Option): Flag[] {
  const placeholder = flags.split("<")[1] ?? "";
  const value = required ? (argChoices ?? (PATH_LIKE.test(placeholder) ? "path" : "text")) : undefined;
  return [short, long].flatMap((text) => (text === undefined ? [] : [{ text, description, value }]));
}

/** For a `case` in bash or zsh: the pattern that every command's path matches. */
export function anyPath(places: readonly Place[]): string {
  return places.map(({ path }) => shellQuote(path)).join("|");
}
