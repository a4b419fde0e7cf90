import type { Flag, CommandOutline, ValueKind } from "./outline.ts";

export function fishScript(outlines: readonly CommandOutline[]): string {
  return `function __mosa_at
    set -l cmd mosa
    for word in (commandline -opc)[2..-1]
        if contains -- "$cmd $word" ${outlines.map(({ path }) => quoted(path)).join(" ")}
            set cmd "$cmd $word"
        end
    end
    test $cmd = "$argv"
end

complete -c mosa -f
${outlines.flatMap(rules).join("\n")}`;
}

function rules({ path, subcommands, flags, operand }: CommandOutline): string[] {
  return [
    ...subcommands.map(({ text, description }) => `-a ${text} -d ${quoted(description)}`),
    ...flags.map(flagRule),
    ...operandRules(path, operand),
  ].map((rule) => `complete -c mosa -n '__mosa_at ${path}' ${rule}`);
}

function operandRules(path: string, operand: ValueKind): string[] {
  if (typeof operand === "string") return operand === "path" ? ["-F"] : [];
  const isFirst = `__fish_is_nth_token ${path.split(" ").length}`;
  return [`-n '${isFirst}' ${offer(operand)}`, `-n 'not ${isFirst}' -F`];
}

function flagRule({ text, description, value }: Flag): string {
  const name = text.startsWith("--") ? `-l ${text.slice(2)}` : `-s ${text.slice(1)}`;
  return `${name}${value ? ` -r ${offer(value)}` : ""} -d ${quoted(description)}`;
}

function offer(value: ValueKind): string {
  if (value === "text") return "-f";
  return value === "path" ? "-F" : `-f -a ${quoted(value.join(" "))}`;
}

function quoted(text: string): string {
  return `'${text.replace(/[\\']/g, "\\$&")}'`;
}
