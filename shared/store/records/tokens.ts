import { DAY } from "../../protocol/duration.ts";
import type { Hash } from "../../protocol/hash.ts";
import type { Store } from "../store.ts";
import { type ExpiringValue, expiringValue, table } from "../table.ts";

/** Each role may do all that the ones before it may. */
export const ROLES = ["metrics", "viewer", "previewer", "operator", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** Which nodes a join token may enrol. Its one environment, if it has one, is the node's too. */
export interface Admission {
  /** A name, or a glob. */
  readonly node?: string;
  readonly tags?: readonly string[];
  readonly usesLeft?: number;
}

export interface Token extends Admission {
  readonly name: string;
  /** Only a Chef key can have the role `node`: it stands for the node of the same name. */
  readonly role: Role | "join" | "node";
  /** When set, the token sees and changes nothing outside these. */
  readonly environments?: readonly string[];
  readonly createdAt: number;
  readonly createdBy: string;
  readonly expiresAt?: number;
  /** A token has the hash of its secret, which itself is never stored. A Chef key has its public half instead. */
  readonly hash?: Hash;
  readonly publicKey?: string;
}

/** By name. */
export const TOKENS = table<Token>("tokens");

/** Each token's name, by its hash. */
export const TOKEN_NAMES = table<string>("token-names");

/** When each one-time step of setting up the fleet was done. */
export const MILESTONES = table<number>("milestones");

/** Under `fleet`, the fingerprint that tokens carry, so that no controller can serve with another by mistake. */
export const AUTHORITIES = table<Hash>("authorities");

export const MAX_JOIN_TOKEN_MS = 365 * DAY;

/** Keeps a revoked agent from enrolling again with the join token that it still has. */
export interface Revocation {
  readonly credentialHash: Hash;
  readonly at: number;
}

export function revocationOf(node: string): ExpiringValue<Revocation> {
  return expiringValue(`revocation:${node}`, MAX_JOIN_TOKEN_MS);
}

export function hasExpired({ expiresAt }: Token, now: number): boolean {
  return expiresAt !== undefined && expiresAt <= now;
}

/** The Chef key of this name, unless it has expired. */
export async function findChefKey(
  store: Store,
  name: string,
): Promise<(Token & { readonly publicKey: string }) | undefined> {
  const token = await store.get(TOKENS, name);
  if (token?.publicKey === undefined || hasExpired(token, store.now())) return undefined;
  return { ...token, publicKey: token.publicKey };
}
