import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import type { ChangeOptions } from "../../../host/files/change.ts";
import { NothingChangedError } from "../../../host/files/errors.ts";
import { makeDirectory } from "../../../host/files/make-directory.ts";
import { makeLink } from "../../../host/files/make-link.ts";
import { readFile } from "../../../host/files/read-file.ts";
import { purgeDirectory, removePath } from "../../../host/files/remove.ts";
import { writeFile, type WriteOptions } from "../../../host/files/write-file.ts";
import { type BuiltinState, type ContentChange, stateOf } from "../../descriptors/builtin.ts";
import { keptNames } from "./purge.ts";

interface PathArguments extends ChangeOptions {
  readonly path: string;
}

interface WithRest {
  readonly rest: readonly string[];
}

export function write(
  { path, rest: validator, ...options }: PathArguments & WithRest,
  call: BuiltinCall,
): Promise<BuiltinState> {
  const { stdin, workspace } = call;
  return writeFile(path, stdin, { ...options, workspace, ...validation(validator, call) }).then(stateOf);
}

export async function diffOfWrite(
  { path }: PathArguments,
  after: Uint8Array | undefined,
  maxBytes: number,
): Promise<ContentChange | undefined> {
  return after && { path, before: readFile(path, { follow: false, maxBytes }), after };
}

export function directory(
  { path, ...options }: PathArguments,
  { workspace }: BuiltinCall,
): Promise<BuiltinState> {
  return makeDirectory(path, { ...options, workspace }).then(stateOf);
}

export function link(
  { path, target, ...options }: PathArguments & { readonly target: string },
  { workspace }: BuiltinCall,
): Promise<BuiltinState> {
  return makeLink(path, target, { ...options, workspace }).then(stateOf);
}

export function remove({ path, force }: PathArguments, { workspace }: BuiltinCall): Promise<BuiltinState> {
  return removePath(path, { force, workspace }).then(stateOf);
}

export async function purge(
  { path, rest: keep }: PathArguments & WithRest,
  call: BuiltinCall,
): Promise<BuiltinState> {
  const kept = await keptNames(path, keep);
  return purgeDirectory(path, kept, (name) => call.print(`deleted ${name}\n`)).then(stateOf);
}

/** A validator with a word `%` checks the new content before it replaces the file. Any other runs afterwards. */
function validation(command: readonly string[], call: BuiltinCall): WriteOptions {
  async function validate(words: readonly string[]): Promise<void> {
    const exit = await call.run(words);
    if (exit === 0) return;
    const meansPath = !command.includes("%") && command.some((word) => /(^|[\s=])%s?(\s|$)/.test(word));
    const hint = meansPath ? "; only a word that is exactly '%' stands for its path" : "";
    throw new NothingChangedError(
      `'${command.join(" ")}' rejected the new content (exit status ${exit})${hint}`,
    );
  }
  if (command.length === 0) return {};
  if (!command.includes("%")) return { validateInPlace: () => validate(command) };
  return { validateCandidate: (path) => validate(command.map((word) => (word === "%" ? path : word))) };
}
