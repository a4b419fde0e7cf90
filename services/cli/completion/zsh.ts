import { shellQuote } from "../../../shared/host/process/command.ts";
import { anyPath, type Flag, type CommandOutline, type ValueKind } from "./outline.ts";

/** It works both as a file in `fpath` and when sourced. */
export function zshScript(outlines: readonly CommandOutline[]): string {
  return `#compdef mosa

_mosa() {
  local cmd=mosa
  local -a subcommands
  while (( CURRENT > 2 )); do
    case "$cmd $words[2]" in
      ${anyPath(outlines)}) cmd+=" $words[2]"; shift words; (( CURRENT-- )) ;;
      *) break ;;
    esac
  done
  case $cmd in
${outlines.map(branch).join("\n")}
  esac
}

if [[ $funcstack[1] == _mosa ]]; then _mosa "$@"; else compdef _mosa mosa; fi`;
}

function branch({ path, subcommands, flags, operand }: CommandOutline): string {
  const described = subcommands.map(({ text, description }) => shellQuote(`${text}:${description}`));
  const specifications = [
    ...flags.map(flagSpecification),
    ...operandSpecifications(described.length > 0, operand),
  ];
  return [
    `    '${path}')`,
    ...(described.length > 0 ? [`      subcommands=(${described.join(" ")})`] : []),
    `      _arguments ${specifications.map(shellQuote).join(" ")} ;;`,
  ].join("\n");
}

function flagSpecification({ text, description, value }: Flag): string {
  const explanation = `[${description.replace(/[\\\]:]/g, "\\$&")}]`;
  if (value === undefined) return text + explanation;
  return `*${text}${text.startsWith("--") ? "=" : "+"}${explanation}:value:${action(value)}`;
}

function operandSpecifications(hasSubcommands: boolean, operand: ValueKind): string[] {
  if (hasSubcommands) return ["1:command:{_describe command subcommands}"];
  return typeof operand === "string"
    ? [`*:argument:${action(operand)}`]
    : [`1:argument:${action(operand)}`, "*:file:_files"];
}

function action(value: ValueKind): string {
  if (value === "text") return " ";
  return value === "path" ? "_files" : `(${value.join(" ")})`;
}
