import { hash } from "node:crypto";

/** SHA-256, in hex. */
export type Hash = string;

export function sha256(content: string | Uint8Array): Hash {
  return hash("sha256", content, "hex");
}

/** Names a part by its JSON. It is short, since every record of a run holds several. */
export function partIdOf(json: string): string {
  return hash("sha256", json, "base64url").slice(0, 22);
}
