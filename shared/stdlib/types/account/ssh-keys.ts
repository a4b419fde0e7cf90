import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { BuiltinCall } from "../../../host/executor/builtin-call.ts";
import { ifExists, NothingChangedError } from "../../../host/files/errors.ts";
import { makeDirectory } from "../../../host/files/make-directory.ts";
import { readFile } from "../../../host/files/read-file.ts";
import { removePath } from "../../../host/files/remove.ts";
import { writeFile } from "../../../host/files/write-file.ts";
import { UserError } from "../../../protocol/errors.ts";
import type { ProbeContext } from "../../descriptors/probe.ts";
import { makeHome } from "./builtins.ts";
import { readAccounts } from "./database.ts";

const MAX_KEY_FILE_BYTES = 1024 * 1024;
const KEYS = "authorized_keys";
/** sshd reads this one too, so a revoked key could live on in it. */
const OLD_KEYS = "authorized_keys2";

export function observeSshKeys(
  name: string,
  context: ProbeContext,
): { keys: string[] | null; protected: boolean } {
  const user = context.once(readAccounts).user(name);
  if (user === undefined) return { keys: [], protected: true };
  const directory = join(user.home, ".ssh");
  const files = [KEYS, OLD_KEYS].map((name) => join(directory, name));
  const entries = [directory, ...files].map((path) => ifExists(() => lstatSync(path)));
  // Anything but a plain file is replaced unread: its owner could point it at a file that only root may see.
  const plain = entries.slice(1).every((entry) => entry === undefined || entry.isFile());
  return {
    keys: plain ? keysIn(files) : null,
    protected: entries.every((entry) => !entry || entry.isSymbolicLink() || (entry.mode & 0o022) === 0),
  };
}

function keysIn(files: readonly string[]): string[] | null {
  try {
    const lines = files.flatMap(
      (path) => readFile(path, { follow: false, maxBytes: MAX_KEY_FILE_BYTES })?.toString().split("\n") ?? [],
    );
    return lines.map((line) => line.trim()).filter((line) => line !== "" && !line.startsWith("#"));
  } catch (error) {
    if (error instanceof UserError) return null;
    throw error;
  }
}

/** Makes its input the user's only keys. */
export async function setSshKeys(
  { user: name }: { user: string },
  { stdin = new Uint8Array() }: BuiltinCall,
): Promise<"changed"> {
  const user = readAccounts().user(name);
  if (user === undefined) throw new NothingChangedError(`there is no user '${name}'`);
  const directory = join(user.home, ".ssh");
  const owned = { owner: String(user.uid), group: String(user.gid) };
  await makeHome(name);
  // A link to another directory of the user's own, such as one for dotfiles, stays.
  if (!ifExists(() => lstatSync(directory))?.isSymbolicLink())
    await makeDirectory(directory, { ...owned, mode: 0o700 });
  await writeFile(join(directory, KEYS), stdin, { ...owned, mode: 0o600, force: true });
  await removePath(join(directory, OLD_KEYS), { force: true });
  return "changed";
}
