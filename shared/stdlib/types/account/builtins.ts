import { existsSync } from "node:fs";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { NothingChangedError } from "../../../host/files/errors.ts";
import { makeDirectory } from "../../../host/files/make-directory.ts";
import type { BuiltinState } from "../../descriptors/builtin.ts";
import { readAccounts } from "./database.ts";

/** The flags that useradd and usermod have in common. */
const ATTRIBUTES = [
  ["uid", "-u"],
  ["gid", "-g"],
  ["group", "-g"],
  ["groups", "-G"],
  ["home", "-d"],
  ["shell", "-s"],
  ["comment", "-c"],
] as const;

interface UserArguments extends Readonly<Record<(typeof ATTRIBUTES)[number][0], string | undefined>> {
  readonly user: string;
  readonly system: boolean;
  readonly create_home: boolean;
}

/** Adds the user, or changes all that differs in one call. */
export async function setUpUser(args: UserArguments, call: BuiltinCall): Promise<BuiltinState> {
  const name = args.user;
  const accounts = readAccounts();
  const user = accounts.user(name);
  const changes = new Map<string, string>();
  for (const [key, flag] of ATTRIBUTES) {
    const wanted = args[key];
    if (wanted !== undefined && wanted !== String(user?.[key] ?? "")) changes.set(flag, wanted);
  }
  if (user === undefined) {
    // useradd would insist on creating the group of the user's name.
    if (!changes.has("-g") && accounts.gid(name) !== undefined) changes.set("-g", name);
    const kind = args.system ? ["--system"] : [];
    const home = args.create_home ? "--create-home" : "--no-create-home";
    await mustRun(call, ["useradd", ...kind, home, ...[...changes].flat(), name]);
    return "changed";
  }
  if (changes.size === 0) return "unchanged";
  await mustRun(call, ["usermod", ...[...changes].flat(), name]);
  if (changes.has("-d") && args.create_home) await makeHome(name);
  return "changed";
}

/** Makes a missing home, empty. An earlier one is not moved here: it may be shared, like /var/www. */
export async function makeHome(name: string): Promise<void> {
  const user = readAccounts().user(name);
  if (user === undefined || existsSync(user.home)) return;
  await makeDirectory(user.home, { mode: 0o750, owner: name, group: String(user.gid), parents: true });
}

/** Sets the hash that is its input. */
export async function setPassword({ user }: { user: string }, call: BuiltinCall): Promise<"changed"> {
  const hash = Buffer.from(call.stdin ?? []).toString();
  // A secret's value is first seen here, and a second line in it would set another user's password.
  if (user.includes(":") || !/^(?:[!*]+|!*\$[^:\s]+)$/.test(hash)) {
    throw new NothingChangedError("the password must be a hash, with no line break after it");
  }
  await mustRun(call, ["chpasswd", "--encrypted"], { stdin: `${user}:${hash}\n` });
  return "changed";
}
