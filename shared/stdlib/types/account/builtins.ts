import { existsSync } from "node:fs";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { ifExists, NothingChangedError } from "../../../host/files/errors.ts";
import { UserError } from "../../../protocol/errors.ts";
import type { BuiltinState } from "../../descriptors/builtin.ts";
import { type LocalAccounts, readAccounts, readTable } from "./database.ts";
import { makeHome, NO_HOME } from "./home.ts";
import { idFlagsFor } from "./new-ids.ts";

/** An exit status of useradd. */
const HOME_NOT_MADE = 12;
/** The gid of `nogroup` or `nobody`. */
export const NO_GROUP = "65534";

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

/** Adds the user, or changes all that differs. */
export async function setUpUser(args: UserArguments, call: BuiltinCall): Promise<BuiltinState> {
  const name = args.user;
  const accounts = readAccounts();
  const user = accounts.user(name);
  const changes = new Map<string, string>();
  for (const [key, flag] of ATTRIBUTES) {
    const wanted = args[key];
    if (wanted !== undefined && wanted !== String(user?.[key] ?? "")) changes.set(flag, wanted);
  }
  const makesHome = args.create_home && args.home !== NO_HOME;
  if (user === undefined) {
    // useradd would insist on creating the group of the user's name.
    if (!changes.has("-g") && accounts.gid(name) !== undefined) changes.set("-g", name);
    const kind = args.system ? ["--system"] : [];
    const home = makesHome ? "--create-home" : "--no-create-home";
    const ids = changes.has("-u") ? [] : await idFlagsFor({ name, home: args.home, system: args.system });
    const exit = await call.run(["useradd", ...kind, home, ...ids, ...[...changes].flat(), name]);
    if (exit === 0) return "changed";
    if (exit === HOME_NOT_MADE) await undoUseradd(name, accounts, call);
    throw new UserError(`useradd exited with ${exit}`);
  }
  if (changes.size === 0) return "unchanged";
  const newHome = changes.get("-d");
  // usermod hands new ids only to the files in the home that it ends with. If that is yet to be made, it comes second.
  if (newHome !== undefined && !existsSync(newHome) && (changes.has("-u") || changes.has("-g"))) {
    await mustRun(call, ["usermod", ...[...changes].filter(([flag]) => flag !== "-d").flat(), name]);
    await mustRun(call, ["usermod", "-d", newHome, name]);
  } else {
    await mustRun(call, ["usermod", ...[...changes].flat(), name]);
  }
  if (newHome !== undefined && makesHome) await makeHome(readAccounts().requireUser(name));
  return "changed";
}

/** useradd keeps the account when it cannot make the home, and the next run would then find nothing to do. */
async function undoUseradd(name: string, before: LocalAccounts, call: BuiltinCall): Promise<void> {
  if (readAccounts().user(name) === undefined) return;
  // userdel also removes the primary group if it has the user's name, even one that was there before.
  if (before.gid(name) !== undefined) await mustRun(call, ["usermod", "-g", NO_GROUP, name]);
  await mustRun(call, ["userdel", name]);
}

/** Sets the hash that is its input. */
export async function setPassword({ user }: { user: string }, call: BuiltinCall): Promise<"changed"> {
  const hash = Buffer.from(call.stdin ?? []).toString();
  // A secret's value is first seen here, and a second line in it would set another user's password.
  if (user.includes(":") || !/^(?:[!*]+|!*\$[^:\s]+)$/.test(hash)) {
    throw new NothingChangedError("the password must be a hash, with no line break after it");
  }
  // chpasswd would write the hash to both files, and anyone may read /etc/passwd.
  if (readAccounts().passwordField(user) !== "x" && ifExists(() => readTable("/etc/shadow"))?.has(user)) {
    throw new NothingChangedError(`/etc/passwd overrides the password of ${user} in /etc/shadow; run pwconv`);
  }
  await mustRun(call, ["chpasswd", "--encrypted"], { stdin: `${user}:${hash}\n` });
  return "changed";
}
