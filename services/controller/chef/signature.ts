import { constants, hash, publicDecrypt, verify } from "node:crypto";

export type ProtocolVersion = "1.0" | "1.1" | "1.3";

export const ALGORITHMS: Readonly<Record<ProtocolVersion, "sha1" | "sha256">> = {
  "1.0": "sha1",
  "1.1": "sha1",
  "1.3": "sha256",
};

/** What a client signed, as it says. */
export interface SignedRequest {
  readonly version: ProtocolVersion;
  readonly method: string;
  readonly url: string;
  readonly contentHash: string;
  readonly timestamp: string;
  readonly user: string;
  readonly apiVersion: string;
  readonly signature: Buffer;
}

export function digest(version: ProtocolVersion, content: string | Uint8Array): string {
  return hash(ALGORITHMS[version], content, "base64");
}

export function isSignedBy(publicKey: string, request: SignedRequest): boolean {
  const text = Buffer.from(canonicalLines(request).join("\n"));
  try {
    if (request.version === "1.3") return verify("sha256", text, publicKey, request.signature);
    // The older versions sign the text itself, not a digest of it.
    return publicDecrypt({ key: publicKey, padding: constants.RSA_PKCS1_PADDING }, request.signature).equals(
      text,
    );
  } catch {
    // Another key's signature does not even decrypt.
    return false;
  }
}

function canonicalLines({
  version,
  method,
  url,
  contentHash,
  timestamp,
  user,
  apiVersion,
}: SignedRequest): string[] {
  const path = url
    .replace(/\?.*/s, "")
    .replaceAll(/\/+/g, "/")
    .replace(/(?<=.)\/$/, "");
  if (version === "1.3") {
    return [
      `Method:${method}`,
      `Path:${path}`,
      `X-Ops-Content-Hash:${contentHash}`,
      "X-Ops-Sign:version=1.3",
      `X-Ops-Timestamp:${timestamp}`,
      `X-Ops-UserId:${user}`,
      `X-Ops-Server-API-Version:${apiVersion}`,
    ];
  }
  return [
    `Method:${method}`,
    `Hashed Path:${digest(version, path)}`,
    `X-Ops-Content-Hash:${contentHash}`,
    `X-Ops-Timestamp:${timestamp}`,
    `X-Ops-UserId:${version === "1.1" ? digest(version, user) : user}`,
  ];
}
