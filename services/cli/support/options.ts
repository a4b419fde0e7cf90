import { InvalidArgumentError, Option } from "commander";
import { formatDuration, parseDuration, SECOND } from "../../../shared/protocol/duration.ts";

/** Help text for `command.addHelpText("after", …)`. */
export function examples(...lines: string[]): string {
  return `\n${lines.length === 1 ? "Example" : "Examples"}:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** A flag that can also be set in the environment: `--join-token-file` reads `MOSA_JOIN_TOKEN_FILE`. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `MOSA_${option.name().toUpperCase().replaceAll("-", "_")}`;
  // Commander would turn a switch on for any value, `MOSA_PLAIN_HTTP=false` included.
  const isOff = option.isBoolean() && !/^(?:1|true|yes|on)$/i.test(process.env[variable] ?? "1");
  return isOff ? option : option.env(variable);
}

export function durationSetting(flags: string, description: string, seconds: number): Option {
  return setting(flags, description)
    .argParser(asDuration)
    .default(seconds * SECOND, `${seconds}s`);
}

export function jsonOption(): Option {
  return new Option("--json", "print the result as JSON");
}

export function asDuration(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new InvalidArgumentError("Write a duration such as 30s, 5m or 2h.");
  return milliseconds;
}

export function asDurationWithin(minMs: number, maxMs: number): (text: string) => number {
  return (text) => {
    const milliseconds = asDuration(text);
    if (milliseconds >= minMs && milliseconds <= maxMs) return milliseconds;
    throw new InvalidArgumentError(
      `Write a duration from ${formatDuration(minMs)} to ${formatDuration(maxMs)}.`,
    );
  };
}

export function asCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Write a whole number, 1 or more.");
  return Number(text);
}

/** For a flag that may be repeated. */
export function asList(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}
