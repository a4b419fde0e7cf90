import type { Hash } from "../../../shared/protocol/hash.ts";
import { type Role, ROLES, type Token } from "../../../shared/store/records/tokens.ts";
import { HttpError } from "../http/errors.ts";

/** Who is asking. A node is named by its credential, anyone else by their token. */
export interface Caller {
  readonly name: string;
  readonly role: Token["role"];
  readonly environments?: readonly string[];
  /** Of an agent. */
  readonly credentialHash?: Hash;
}

/** Who may call a route: anyone, the holder of a role or a higher one, a joining agent, or an enrolled one. */
export type Access = "public" | Role | "join" | "node";

export function grants({ role }: Caller, access: Access): boolean {
  const ladder: readonly string[] = ROLES;
  return role === access || (ladder.includes(access) && ladder.indexOf(role) > ladder.indexOf(access));
}

export function reaches({ environments }: Caller, environment: string): boolean {
  return environments === undefined || environments.includes(environment);
}

export function requireReach(caller: Caller, environment: string): void {
  if (!reaches(caller, environment)) {
    throw new HttpError(403, `The token '${caller.name}' has no access to the environment '${environment}'.`);
  }
}
