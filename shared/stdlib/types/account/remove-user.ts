import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { NO_GROUP } from "./builtins.ts";
import { readAccounts } from "./database.ts";
import { NO_HOME } from "./home.ts";
import { endProcesses } from "./processes.ts";

/** Removes a user that Mosa added, and leaves its home. With `ownsGroup`, the group of its name goes if nobody else is in it. */
export async function removeUser(name: string, ownsGroup: boolean, call: BuiltinCall): Promise<void> {
  const accounts = readAccounts();
  const user = accounts.requireUser(name);
  const sharesUid = user.uid === 0 || accounts.usersWith(user.uid).length > 1;
  const ended = sharesUid ? 0 : await endProcesses(user.uid, call.signal);
  if (ended > 0) call.print(`Ended ${ended} of ${name}'s processes.\n`);

  const gid = accounts.gid(name);
  const groupGoes =
    ownsGroup && gid !== undefined && accounts.members(gid).every((member) => member === name);
  // userdel removes that group if, and only if, it is the primary one. With another home, usermod changes no file.
  if (gid === user.gid && !groupGoes) await mustRun(call, ["usermod", "-g", NO_GROUP, "-d", NO_HOME, name]);
  if (gid !== user.gid && groupGoes) await mustRun(call, ["groupdel", name]);
  // A process may have started since, or be the one that runs Mosa.
  await mustRun(call, ["userdel", "--force", name]);
  if (groupGoes && readAccounts().gid(name) !== undefined) await mustRun(call, ["groupdel", name]);
}
