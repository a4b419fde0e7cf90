import { existsSync } from "node:fs";
import { type BuiltinCall, NothingChangedError } from "../../builtins/builtin.ts";
import { makeDirectory } from "../../files/make-directory.ts";
import { asName, Options } from "../arguments.ts";
import { mustRun } from "../programs.ts";
import { readAccounts, type User } from "./database.ts";

/** `mosa:user NAME OPTIONS` adds the user, or changes all that differs in one call. */
export async function setUpUser(call: BuiltinCall): Promise<"changed" | "unchanged"> {
  const name = asName(call.args[0], "a user's name");
  const options = Options.parse(call.args[1]);
  const accounts = readAccounts();
  const user = accounts.user(name);
  const flags = attributeFlags(options, user);
  if (user === undefined) {
    // useradd would insist on creating the group of the user's name.
    if (!flags.includes("--gid") && accounts.gid(name) !== undefined) flags.push("--gid", name);
    if (options.flag("system")) flags.push("--system");
    flags.push(options.flag("create_home") ? "--create-home" : "--no-create-home");
    await mustRun(call, ["useradd", ...flags, name]);
    return "changed";
  }
  if (flags.length === 0) return "unchanged";
  await mustRun(call, ["usermod", ...flags, name]);
  if (flags.includes(HOME) && options.flag("create_home")) await makeHome(name);
  return "changed";
}

/** useradd and usermod have only this short form in common. */
const HOME = "-d";

function attributeFlags(options: Options, user: User | undefined): string[] {
  const attributes = [
    ["--uid", options.count("uid"), user?.uid],
    ["--gid", options.count("gid"), user?.gid],
    ["--gid", options.text("group"), user?.group],
    ["--groups", options.list("groups")?.toSorted().join(), user?.groups.join() ?? ""],
    [HOME, options.text("home"), user?.home],
    ["--shell", options.text("shell"), user?.shell],
    ["--comment", options.text("comment"), user?.comment],
  ] as const;
  return attributes.flatMap(([flag, wanted, current]) =>
    wanted === undefined || wanted === current ? [] : [flag, String(wanted)],
  );
}

/** The old home is not moved: it may be shared, like /var/www. */
async function makeHome(name: string): Promise<void> {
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
