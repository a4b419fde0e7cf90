import { hash } from "node:crypto";

/** SHA-256, in hex. */
export type Hash = string;

export function sha256(content: string | Uint8Array): Hash {
  return hash("sha256", content, "hex");
}
