import type { Writable } from "node:stream";

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, cyan: 36 } as const;

export type Colour = keyof typeof COLOURS;
export type Paint = (colour: Colour, text: string) => string;

export function painterFor(stream: Writable & { isTTY?: boolean }): Paint {
  if (!stream.isTTY || process.env.NO_COLOR || process.env.TERM === "dumb") return (_, text) => text;
  return (colour, text) => `\u001b[${COLOURS[colour]}m${text}\u001b[0m`;
}

/** Text from a node or a policy, with its control characters escaped so that it cannot control the terminal. */
export function plain(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, escapeCharacter);
}

/** Like `plain`, for a place where a line break could forge another line. */
export function plainLine(text: string): string {
  return plain(text).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
}

function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

export function printResult(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  // JSON.stringify leaves DEL and the C1 controls as they are.
  printResult(plain(JSON.stringify(value, null, 2)));
}

export interface JsonOption {
  readonly json?: boolean;
}

/** Prints a command's result in the form that was asked for. */
export function printJsonOrText({ json }: JsonOption, value: unknown, text: string): void {
  if (json) printJson(value);
  else printResult(text);
}

export function printProgress(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printError(message: string): void {
  printProgress(`${painterFor(process.stderr)("red", "error:")} ${plain(message)}`);
}

export function printWarning(message: string): void {
  printProgress(`${painterFor(process.stderr)("yellow", "warning:")} ${plain(message)}`);
}

/** Aligned columns under a heading row. */
export function table(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map(plainLine));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const lines = cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "));
  return lines.map((line) => line.trimEnd()).join("\n");
}

/** An ISO time without its fraction of a second. */
export function toSeconds(timestamp: string): string {
  return timestamp.replace(/\.\d+Z$/, "Z");
}
