import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { type BuiltinCall, mustRun } from "../../../host/executor/builtin-call.ts";
import { ifExists, NothingChangedError } from "../../../host/files/errors.ts";
import { locate } from "../../../host/files/location.ts";
import { makeDirectory } from "../../../host/files/make-directory.ts";
import { refuseMounts, removePath } from "../../../host/files/remove.ts";
import { UserError } from "../../../protocol/errors.ts";
import { type BuiltinState, stateOf } from "../../descriptors/builtin.ts";
import type { ProbeContext } from "../../descriptors/probe.ts";
import { type LocalAccounts, type LocalUser, readAccounts } from "./database.ts";
import { hasProcesses } from "./processes.ts";

/** By convention, the home of the accounts that have none. */
export const NO_HOME = "/nonexistent";

export function observeHome(name: string, context: ProbeContext): { missing: boolean } {
  const user = context.once(readAccounts).user(name);
  return { missing: user !== undefined && user.home !== NO_HOME && !existsSync(user.home) };
}

export async function setUpHome({ user }: { user: string }): Promise<BuiltinState> {
  return stateOf(await makeHome(readAccounts().requireUser(user)));
}

/** Makes a missing home, empty. An earlier one is not moved here: it may be shared, like /var/www. */
export async function makeHome({ home, uid, gid }: LocalUser): Promise<boolean> {
  if (existsSync(home)) return false;
  // It may lead to a disk that is not mounted yet.
  if (ifExists(() => lstatSync(home))?.isSymbolicLink())
    throw new NothingChangedError(`${home} is a link to ${readlinkSync(home)}, which does not exist`);
  return makeDirectory(home, { mode: 0o750, owner: String(uid), group: String(gid), parents: true });
}

/** userdel deletes what is mounted in a home, and looks for its other obstacles only once the account is gone. */
export async function removeUserAndHome(
  { user: name }: { user: string },
  call: BuiltinCall,
): Promise<BuiltinState> {
  const accounts = readAccounts();
  const user = accounts.user(name);
  if (user === undefined) return "unchanged";
  const hasHome = ifExists(() => lstatSync(user.home)) !== undefined;
  try {
    if (hasHome) requireOwnHome(name, user, accounts);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new NothingChangedError(`${error.message}; without remove_home, only the user is removed`);
  }
  // The home goes first: without the account, the next run could not find what is left of it.
  // userdel refuses a user that has processes, and names one.
  if (hasHome && !hasProcesses(user.uid)) await removePath(user.home, { force: true });
  await mustRun(call, ["userdel", "--remove", name]);
  return "changed";
}

/** Throws unless the home is a directory of this user's alone, with nothing mounted in it. */
function requireOwnHome(name: string, { home, uid }: LocalUser, accounts: LocalAccounts): void {
  const refusal = (reason: string): Error => new UserError(`refusing to remove ${home}: ${reason}`);
  const location = locate(home);
  try {
    const { existing, directory, pinned } = location;
    if (existing === undefined) return;
    if (existing.stats.isSymbolicLink()) throw refusal(`it is a link to ${readlinkSync(pinned)}`);
    if (!existing.stats.isDirectory()) throw refusal("it is not a directory");
    if (existing.stats.uid !== uid) throw refusal(`it belongs to uid ${existing.stats.uid}`);
    const others = [...accounts.homes()].filter(
      ([other, path]) => other !== name && isWithin(path, existing.path),
    );
    if (others.length > 0) throw refusal(`it holds the home of ${others.map(([other]) => other).join(", ")}`);
    refuseMounts(directory, existing);
  } finally {
    location.close();
  }
}

/** Whether a path is the directory or lies below it, by its name or through a link. */
function isWithin(path: string, directory: string): boolean {
  const spellings = existsSync(path) ? [path, realpathSync(path)] : [path];
  return spellings.some((spelling) => `${spelling}/`.startsWith(directory.replace(/\/?$/, "/")));
}
