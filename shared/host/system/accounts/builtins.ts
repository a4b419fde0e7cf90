import { existsSync } from "node:fs";
import { PathArguments } from "../../builtins/arguments.ts";
import { type BuiltinCall, NothingChangedError } from "../../builtins/builtin.ts";
import { makeDirectory } from "../../files/make-directory.ts";
import { asName } from "../arguments.ts";
import { mustRun } from "../programs.ts";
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

/** `mosa:user NAME KEY=VALUE…` adds the user, or changes all that differs in one call. */
export async function setUpUser(call: BuiltinCall): Promise<"changed" | "unchanged"> {
  const args = new PathArguments(call.args, [...ATTRIBUTES.map(([key]) => key), "system", "create_home"]);
  const name = asName(args.path, "a user's name");
  const accounts = readAccounts();
  const user = accounts.user(name);
  const changes = new Map<string, string>();
  for (const [key, flag] of ATTRIBUTES) {
    const wanted = args.given(key);
    if (wanted !== undefined && wanted !== String(user?.[key] ?? "")) changes.set(flag, wanted);
  }
  if (user === undefined) {
    // useradd would insist on creating the group of the user's name.
    if (!changes.has("-g") && accounts.gid(name) !== undefined) changes.set("-g", name);
    const kind = args.flag("system") ? ["--system"] : [];
    const home = args.flag("create_home") ? "--create-home" : "--no-create-home";
    await mustRun(call, ["useradd", ...kind, home, ...[...changes].flat(), name]);
    return "changed";
  }
  if (changes.size === 0) return "unchanged";
  await mustRun(call, ["usermod", ...[...changes].flat(), name]);
  if (changes.has("-d") && args.flag("create_home")) await makeHome(name);
  return "changed";
}

/** Makes a missing home, empty. An earlier one is not moved here: it may be shared, like /var/www. */
export async function makeHome(name: string): Promise<void> {
  const user = readAccounts().user(name);
  if (user === undefined || existsSync(user.home)) return;
  await makeDirectory(user.home, { mode: 0o750, owner: name, group: String(user.gid), parents: true });
}

/** `mosa:password NAME`, with the hash as its input. */
export async function setPassword(call: BuiltinCall): Promise<"changed"> {
  const name = asName(call.args[0], "a user's name");
  const hash = Buffer.from(call.stdin ?? []).toString();
  // A secret's value is first seen here, and a second line in it would set another user's password.
  if (name.includes(":") || !/^(?:[!*]+|!*\$[^:\s]+)$/.test(hash)) {
    throw new NothingChangedError("the password must be a hash, with no line break after it");
  }
  await mustRun(call, ["chpasswd", "--encrypted"], { stdin: `${name}:${hash}\n` });
  return "changed";
}
