import { Accounts } from "../../../host/files/accounts.ts";
import { type Hash, sha256 } from "../../../protocol/hash.ts";
import type { ProbeContext } from "../../descriptors/probe.ts";
import { type LocalUser, readAccounts, readTable } from "./database.ts";

export function observeUser(name: string, context: ProbeContext): { exists: boolean } & Partial<LocalUser> {
  const user = context.once(readAccounts).user(name);
  return { exists: user !== undefined, ...user };
}

/** Unlike `observeUser`, it also knows the users of a directory service. */
export async function observeAnyUser(name: string, context: ProbeContext): Promise<{ exists: boolean }> {
  return { exists: (await context.once(allAccounts).users.find(name)) !== undefined };
}

function allAccounts(): Accounts {
  return new Accounts();
}

export function observeGroup(name: string, context: ProbeContext): { exists: boolean; gid: number | null } {
  const gid = context.once(readAccounts).gid(name);
  return { exists: gid !== undefined, gid: gid ?? null };
}

/** Only a hash of the hash leaves the node, so there is nothing to crack. */
export function observePassword(name: string, context: ProbeContext): { content: Hash | null } {
  const hash = passwordOf(name, context);
  return { content: hash === undefined ? null : sha256(hash) };
}

export function passwordOf(name: string, context: ProbeContext): string | undefined {
  const field = context.once(readAccounts).passwordField(name);
  return field === "x" ? context.once(readShadow).get(name)?.[1] : field;
}

function readShadow(): ReadonlyMap<string, readonly string[]> {
  return readTable("/etc/shadow");
}
