import { anyPath, type Place, type Value } from "./outline.ts";

export function bashScript(places: readonly Place[]): string {
  return `_mosa_offer() { mapfile -t COMPREPLY < <(compgen -W "$*" -- "$current"); }
_mosa_paths() { compopt -o default 2> /dev/null; }

_mosa() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD - 1]} place=mosa word
  COMPREPLY=()
  # Bash makes three words of --flag=value.
  if [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then previous=\${COMP_WORDS[COMP_CWORD - 2]}; fi
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD - 1}"; do
    case "$place $word" in ${anyPath(places)}) place+=" $word" ;; esac
  done
  case $place in
${places.map(branch).join("\n")}
  esac
}

complete -F _mosa mosa`;
}

function branch(place: Place): string {
  const { path, flags } = place;
  return [
    `    '${path}')`,
    '      case "$previous $current" in',
    ...flags.flatMap(({ text, value }) => (value ? [`'${text} '*) ${offer(value)}`] : [])).map(arm),
    arm(`*' -'*) ${offer(flags.map(({ text }) => text))}`),
    ...operandArms(place).map(arm),
    "      esac ;;",
  ].join("\n");
}

function operandArms({ path, subcommands, operand }: Place): string[] {
  if (subcommands.length > 0) return [`*) ${offer(subcommands.map(({ text }) => text))}`];
  if (typeof operand === "string") return [`*) ${offer(operand)}`];
  return [`'${path.split(" ").at(-1)} '*) ${offer(operand)}`, `*) ${offer("path")}`];
}

function arm(text: string): string {
  return `        ${text} ;;`;
}

function offer(value: Value): string {
  if (value === "text") return ":";
  return value === "path" ? "_mosa_paths" : `_mosa_offer ${value.join(" ")}`;
}
