import { generateKeyPairSync, hash, sign } from "node:crypto";
import type { Fleet } from "./fleet.ts";

export function chefKeyPair() {
  return generateKeyPairSync("rsa", {
    modulusLength: 2048,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs1", format: "pem" },
  });
}

export interface ChefRequest {
  /** The private key. */
  key: string;
  name: string;
  method: string;
  path: string;
  body?: string;
  at?: Date;
}

/** The headers of protocol 1.3. */
export function signChef({ key, name, method, path, body = "", at = new Date() }: ChefRequest) {
  const signed = {
    "X-Ops-Content-Hash": hash("sha256", body, "base64"),
    "X-Ops-Sign": "version=1.3",
    "X-Ops-Timestamp": at.toISOString().replace(/\.\d+/, ""),
    "X-Ops-UserId": name,
    "X-Ops-Server-API-Version": "1",
  };
  const lines = Object.entries({ Method: method, Path: path, ...signed }).map((line) => line.join(":"));
  const pieces = sign("sha256", Buffer.from(lines.join("\n")), key)
    .toString("base64")
    .match(/.{1,60}/g)!;
  return {
    ...signed,
    ...Object.fromEntries(pieces.map((piece, index) => [`X-Ops-Authorization-${index + 1}`, piece])),
  };
}

/** Registers a key, and returns a function like `fleet.request` that signs with it. */
export async function chefClient(
  fleet: Fleet,
  token: { name: string; role: string; environments?: string[] },
  { publicKey, privateKey } = chefKeyPair(),
) {
  await fleet.api("POST", "/v1/tokens", { ...token, chefKey: publicKey });
  return (method: string, path: string, document?: unknown, headers: Record<string, string> = {}) => {
    const body = document === undefined ? undefined : JSON.stringify(document);
    const signature = signChef({ key: privateKey, name: token.name, method, path, body });
    return fleet.request(method, path, body, { token: null, headers: { ...signature, ...headers } });
  };
}
