import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import { readFile } from "../../../host/files/read-file.ts";
import { writeFile } from "../../../host/files/write-file.ts";
import { type BuiltinState, type ContentChange, stateOf } from "../../descriptors/builtin.ts";
import { countLines, lineRule, withLine, withoutLine } from "./lines.ts";

interface LineSubject {
  readonly path: string;
  readonly text: string | undefined;
  readonly match: string | undefined;
}

/** The line's text is the step's input, since it may hold a secret. */
interface LineArguments {
  readonly path: string;
  readonly match: string | undefined;
  readonly absent: boolean;
}

export async function observeLine({
  path,
  text,
  match,
}: LineSubject): Promise<{ present: boolean; others: number }> {
  const rule = await lineRule(text, match);
  return countLines(readFile(path), rule);
}

export async function editLine(
  args: LineArguments,
  { stdin, workspace }: BuiltinCall,
): Promise<BuiltinState> {
  const { path, after } = await diffOfEdit(args, stdin);
  return stateOf(after !== undefined && (await writeFile(path, after, { follow: true, workspace })));
}

export async function diffOfEdit(
  { path, match, absent }: LineArguments,
  stdin: Uint8Array | undefined,
): Promise<ContentChange> {
  const rule = await lineRule(stdin && Buffer.from(stdin).toString(), match);
  const before = readFile(path);
  return { path, before, after: absent ? before && withoutLine(before, rule) : withLine(before, rule) };
}
