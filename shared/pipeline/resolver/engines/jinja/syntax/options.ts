import type { SourceFile } from "../../../../diagnostics/span.ts";
import { didYouMean, listed, quoted } from "../../../../diagnostics/wording.ts";
import { templateError } from "../error.ts";
import { unescaped } from "./escapes.ts";

/** The settings of Ansible's template module, by the names that a `#jinja2:` line has for them. */
const DEFAULTS = {
  trim_blocks: true,
  lstrip_blocks: false,
  keep_trailing_newline: false,
  newline_sequence: "\n",
  block_start_string: "{%",
  block_end_string: "%}",
  variable_start_string: "{{",
  variable_end_string: "}}",
  comment_start_string: "{#",
  comment_end_string: "#}",
};

export type JinjaOptions = Readonly<typeof DEFAULTS>;

export interface JinjaHeader {
  readonly options: JinjaOptions;
  /** Where the template starts. */
  readonly end: number;
}

const PREFIX = "#jinja2:";
const NAMES = Object.keys(DEFAULTS);
const MAX_DELIMITER_LENGTH = 32;
const LINE_ENDS = ["\n", "\r", "\r\n"];

/** Reads a first line such as `#jinja2: lstrip_blocks: True, trim_blocks: False`. */
export function headerOf(file: SourceFile): JinjaHeader {
  if (!file.text.startsWith(PREFIX)) return { options: DEFAULTS, end: 0 };
  const [line = ""] = file.text.split("\n", 1);
  let options = DEFAULTS;
  let start = PREFIX.length;
  for (const pair of line.slice(start).split(",")) {
    const span = { file, start: start + pair.length - pair.trimStart().length, end: start + pair.length };
    const [name = "", ...rest] = pair.split(":").map((part, index) => (index === 0 ? part.trim() : part));
    if (!NAMES.includes(name)) {
      const suggestion = didYouMean(name, NAMES, String) ?? `It takes ${listed(NAMES, "and")}.`;
      throw templateError(`the ${PREFIX} line has no setting ${quoted(name)}`, span, suggestion);
    }
    const value = literalIn(rest.join(":").trim());
    const isSwitch = typeof DEFAULTS[name as keyof JinjaOptions] === "boolean";
    if (value === undefined || !(isSwitch || suits(name, value)))
      throw templateError(`${name} takes ${isSwitch ? "True or False" : expectation(name)}`, span);
    // As in Python, the string "False" is true.
    options = { ...options, [name]: isSwitch ? Boolean(value) : value };
    start += pair.length + 1;
  }
  return { options, end: Math.min(line.length + 1, file.text.length) };
}

function literalIn(text: string): string | boolean | undefined {
  if (/^(?:True|1|False|0)$/.test(text)) return text === "True" || text === "1";
  return /^(?:'[^']*'|"[^"]*")$/.test(text) ? unescaped(text.slice(1, -1)) : undefined;
}

function suits(name: string, value: string | boolean): boolean {
  if (typeof value !== "string") return false;
  if (name === "newline_sequence") return LINE_ENDS.includes(value);
  return value !== "" && value.length <= MAX_DELIMITER_LENGTH;
}

function expectation(name: string): string {
  return name === "newline_sequence" ? String.raw`'\n', '\r' or '\r\n'` : "a short string in quotes";
}
