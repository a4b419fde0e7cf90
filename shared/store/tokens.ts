import { table } from "./table.ts";

/** Each role may do all that the ones before it may. */
export const ROLES = ["metrics", "viewer", "operator", "admin"] as const;
export type Role = (typeof ROLES)[number];

export interface Token {
  readonly name: string;
  readonly role: Role | "join";
  /** When set, the token sees and changes nothing outside these. */
  readonly environments?: readonly string[];
  readonly createdAt: number;
}

/** By the hash of the token's text, which itself is never stored. */
export const TOKENS = table<Token>("tokens");
