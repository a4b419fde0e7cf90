import { hash } from "node:crypto";

/** SHA-256, in hex. */
export type Hash = string;

export function sha256(content: string | Uint8Array): Hash {
  return hash("sha256", content, "hex");
}

/** The id of a stored part, such as a plan: a hash of its JSON. It is short, since each run's record holds several. */
export function partIdOf(json: string): string {
  return hash("sha256", json, "base64url").slice(0, 22);
}
