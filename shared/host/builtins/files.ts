import type { ChangeOptions } from "../files/change.ts";
import { NothingChangedError } from "../files/errors.ts";
import { lineRule, withLine, withoutLine } from "../files/lines.ts";
import { makeDirectory } from "../files/make-directory.ts";
import { makeLink } from "../files/make-link.ts";
import { readFile } from "../files/read-file.ts";
import { purgeDirectory, removePath } from "../files/remove.ts";
import { writeFile, type WriteOptions } from "../files/write-file.ts";
import { PathArguments } from "./arguments.ts";
import type { Builtin, BuiltinCall, Builtins } from "./builtin.ts";

export const ATTRIBUTES = ["mode", "owner", "group", "parents", "force"] as const;

export const FILE_BUILTINS: Builtins = {
  "mosa:write": reporting(write),
  "mosa:directory": reporting((call) => {
    const args = new PathArguments(call.args, ATTRIBUTES);
    return makeDirectory(args.path, changeOptions(args, call));
  }),
  "mosa:link": reporting((call) => {
    const args = new PathArguments(call.args, [...ATTRIBUTES, "target"]);
    const target = args.text("target");
    if (target === undefined) throw new NothingChangedError("a link needs target=");
    return makeLink(args.path, target, changeOptions(args, call));
  }),
  "mosa:remove": reporting(({ args: words, workspace }) => {
    const args = new PathArguments(words, ["force"]);
    return removePath(args.path, { force: args.flag("force"), workspace });
  }),
  "mosa:purge": reporting((call) => {
    const { path, rest } = new PathArguments(call.args, []);
    return purgeDirectory(path, rest, (name) => call.print(`deleted ${name}\n`));
  }),
  "mosa:line": reporting(async ({ args, stdin, workspace }) => {
    const { path, after } = await editLine(args, stdin);
    return after !== undefined && writeFile(path, after, { follow: true, workspace });
  }),
};

function reporting(change: (call: BuiltinCall) => Promise<boolean>): Builtin {
  return async (call) => ((await change(call)) ? "changed" : "unchanged");
}

function write(call: BuiltinCall): Promise<boolean> {
  const args = new PathArguments(call.args, ATTRIBUTES);
  return writeFile(args.path, call.stdin, { ...changeOptions(args, call), ...validation(args.rest, call) });
}

function validation(command: readonly string[], call: BuiltinCall): WriteOptions {
  async function validate(words: readonly string[]): Promise<void> {
    const exit = await call.run(words);
    if (exit !== 0)
      throw new NothingChangedError(`'${command.join(" ")}' rejected the new content (exit status ${exit})`);
  }
  if (command.length === 0) return {};
  if (!command.includes("%")) return { validateInPlace: () => validate(command) };
  return { validateCandidate: (path) => validate(command.map((word) => (word === "%" ? path : word))) };
}

export function changeOptions(
  args: PathArguments<(typeof ATTRIBUTES)[number]>,
  { workspace }: BuiltinCall,
): ChangeOptions {
  const mode = args.text("mode");
  if (mode !== undefined && !/^[0-7]{3,4}$/.test(mode))
    throw new NothingChangedError(`'${mode}' is no octal mode`);
  return {
    mode: mode === undefined ? undefined : Number.parseInt(mode, 8),
    owner: args.text("owner"),
    group: args.text("group"),
    parents: args.flag("parents"),
    force: args.flag("force"),
    workspace,
  };
}

/** A file as it is, and as a step would leave it. */
export interface ContentChange {
  readonly path: string;
  readonly before: Uint8Array | undefined;
  readonly after: Uint8Array | undefined;
}

export async function editLine(
  words: readonly string[],
  stdin: Uint8Array | undefined,
): Promise<ContentChange> {
  const args = new PathArguments(words, ["match", "absent"]);
  const rule = await lineRule(stdin && Buffer.from(stdin).toString(), args.text("match"));
  const before = readFile(args.path);
  const after = args.flag("absent") ? before && withoutLine(before, rule) : withLine(before, rule);
  return { path: args.path, before, after };
}
