import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import type { Workspace } from "../../../host/files/change.ts";
import { NothingChangedError } from "../../../host/files/errors.ts";
import { readFile } from "../../../host/files/read-file.ts";
import { writeFile } from "../../../host/files/write-file.ts";
import { type BuiltinState, type ContentChange, stateOf } from "../../descriptors/builtin.ts";
import { countLines, lineRule, type LineSpec, withLine, withoutLine } from "./lines.ts";

interface LineSubject extends LineSpec {
  readonly path: string;
}

/** The line's text is the step's input, since it may hold a secret. */
interface LineArguments extends Omit<LineSubject, "text"> {
  readonly absent: boolean;
}

export async function observeLine({
  path,
  ...spec
}: LineSubject): Promise<{ present: boolean; others: number }> {
  const rule = await lineRule(spec);
  return countLines(readFile(path), rule);
}

export async function editLine(
  args: LineArguments,
  { stdin, workspace }: BuiltinCall,
): Promise<BuiltinState> {
  return stateOf(await writeEdited(await diffOfEdit(args, stdin), workspace));
}

/** Fails if the file is no longer what the edit was made to. */
export async function writeEdited(
  { path, before, after }: ContentChange,
  workspace: Workspace,
): Promise<boolean> {
  if (after === undefined) return false;
  function beforeReplacing(): void {
    if (!Buffer.from(before ?? []).equals(readFile(path) ?? new Uint8Array()))
      throw new NothingChangedError(`another program changed ${path} while it was being edited`);
  }
  return writeFile(path, after, { follow: true, workspace, beforeReplacing });
}

export async function diffOfEdit(
  { path, match, above, absent }: LineArguments,
  stdin: Uint8Array | undefined,
): Promise<ContentChange> {
  const rule = await lineRule({ text: stdin && Buffer.from(stdin).toString(), match, above });
  const before = readFile(path);
  return { path, before, after: absent ? before && withoutLine(before, rule) : withLine(before, rule) };
}
