import { anyPath, type CommandOutline, type ValueKind } from "./outline.ts";

export function bashScript(outlines: readonly CommandOutline[]): string {
  return `_mosa_offer() { mapfile -t COMPREPLY < <(compgen -W "$*" -- "$current"); }
_mosa_paths() { compopt -o default 2> /dev/null; }

_mosa() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD - 1]} cmd=mosa word
  COMPREPLY=()
  # Bash makes three words of --flag=value.
  if [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD - 2]}; fi
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD - 1}"; do
    case "$cmd $word" in ${anyPath(outlines)}) cmd+=" $word" ;; esac
  done
  case $cmd in
${outlines.map(branch).join("\n")}
  esac
}

complete -F _mosa mosa`;
}

function branch(outline: CommandOutline): string {
  const { path, flags } = outline;
  return [
    `    '${path}')`,
    '      case "$previous $current" in',
    ...flags.flatMap(({ text, value }) => (value ? [`'${text} '*) ${offer(value)}`] : [])).map(arm),
    arm(`*' -'*) ${offer(flags.map(({ text }) => text))}`),
    ...operandArms(outline).map(arm),
    "      esac ;;",
  ].join("\n");
}

function operandArms({ path, subcommands, operand }: CommandOutline): string[] {
  if (subcommands.length > 0) return [`*) ${offer(subcommands.map(({ text }) => text))}`];
  if (typeof operand === "string") return [`*) ${offer(operand)}`];
  return [`'${path.split(" ").at(-1)} '*) ${offer(operand)}`, `*) ${offer("path")}`];
}

function arm(text: string): string {
  return `        ${text} ;;`;
}

function offer(value: ValueKind): string {
  if (value === "text") return ":";
  return value === "path" ? "_mosa_paths" : `_mosa_offer ${value.join(" ")}`;
}
