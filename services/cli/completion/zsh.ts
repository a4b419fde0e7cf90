import { shellQuote } from "../../../shared/host/process/command.ts";
import { anyPath, type Flag, type Place, type Value } from "./outline.ts";

/** It works both as a file in `fpath` and when sourced. */
export function zshScript(places: readonly Place[]): string {
  return `#compdef mosa

_mosa() {
  local place=mosa
  local -a subcommands
  while (( CURRENT > 2 )); do
    case "$place $words[2]" in
      ${anyPath(places)}) place+=" $words[2]"; shift words; (( CURRENT-- )) ;;
      *) break ;;
    esac
  done
  case $place in
${places.map(branch).join("\n")}
  esac
}

if [[ $funcstack[1] == _mosa ]]; then _mosa "$@"; else compdef _mosa mosa; fi`;
}

function branch({ path, subcommands, flags, operand }: Place): string {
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

function operandSpecifications(hasSubcommands: boolean, operand: Value): string[] {
  if (hasSubcommands) return ["1:command:{_describe command subcommands}"];
  return typeof operand === "string"
    ? [`*:argument:${action(operand)}`]
    : [`1:argument:${action(operand)}`, "*:file:_files"];
}

function action(value: Value): string {
  if (value === "text") return " ";
  return value === "path" ? "_files" : `(${value.join(" ")})`;
}
