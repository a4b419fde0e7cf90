import type { FastifyRequest } from "fastify";
import { MINUTE } from "../../../shared/protocol/duration.ts";
import type { Store } from "../../../shared/store/store.ts";
import { findChefKey } from "../../../shared/store/records/tokens.ts";
import type { Caller } from "../access/caller.ts";
import { HttpError } from "../http/errors.ts";
import { ALGORITHMS, digest, isSignedBy, type ProtocolVersion, type SignedRequest } from "./signature.ts";

const REQUIRED_HEADERS = ["X-Ops-Sign", "X-Ops-UserId", "X-Ops-Timestamp", "X-Ops-Content-Hash"];
const MAX_SKEW_MS = 15 * MINUTE;

/** Whether the request claims to come from a Chef client. A token comes first. */
export function isSigned({ headers }: FastifyRequest): boolean {
  if (headers.authorization !== undefined) return false;
  return [...REQUIRED_HEADERS, "X-Ops-Authorization-1"].some((name) => name.toLowerCase() in headers);
}

/** Needs only the headers, so that no stranger's body is read. `requireSignedBody` must follow. */
export async function identifyChefClient(store: Store, request: FastifyRequest): Promise<Caller> {
  requireHeaders(request, store.now());
  const signed = signedRequestOf(request);
  const key = await findChefKey(store, signed.user);
  if (key === undefined) {
    throw new HttpError(
      401,
      `Failed to authenticate as '${signed.user}'. Ensure that your node_name and client key are correct.`,
    );
  }
  if (!isSignedBy(key.publicKey, signed)) throw invalidSignature(signed);
  return { name: key.name, role: key.role, environments: key.environments };
}

export function requireSignedBody(request: FastifyRequest, body: Uint8Array): void {
  const signed = signedRequestOf(request);
  if (digest(signed.version, body) !== signed.contentHash) throw invalidSignature(signed);
}

export function headerOf({ headers }: FastifyRequest, name: string): string {
  return String(headers[name.toLowerCase()] ?? "");
}

function requireHeaders(request: FastifyRequest, now: number): void {
  const missing = REQUIRED_HEADERS.filter((name) => headerOf(request, name) === "");
  if (missing.length > 0) {
    throw new HttpError(400, `missing required authentication header(s) '${missing.join("', '")}'`);
  }
  const timestamp = headerOf(request, "X-Ops-Timestamp");
  const signedAt = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/.test(timestamp) ? Date.parse(timestamp) : NaN;
  if (Number.isNaN(signedAt)) throw new HttpError(401, "bad header(s) 'X-Ops-Timestamp'");
  // The timestamp has whole seconds.
  if (Math.abs(now - (now % 1000) - signedAt) >= MAX_SKEW_MS) {
    const user = headerOf(request, "X-Ops-UserId");
    throw new HttpError(401, `Failed to authenticate as ${user}. Synchronize the clock on your host.`);
  }
}

function signedRequestOf(request: FastifyRequest): SignedRequest {
  const pieces: string[] = [];
  for (let piece; (piece = headerOf(request, `X-Ops-Authorization-${pieces.length + 1}`));)
    pieces.push(piece);
  return {
    version: versionOf(headerOf(request, "X-Ops-Sign")),
    method: request.method,
    url: request.url,
    contentHash: headerOf(request, "X-Ops-Content-Hash"),
    timestamp: headerOf(request, "X-Ops-Timestamp"),
    user: headerOf(request, "X-Ops-UserId"),
    apiVersion: headerOf(request, "X-Ops-Server-API-Version") || "0",
    signature: Buffer.from(pieces.join(""), "base64"),
  };
}

function versionOf(description: string): ProtocolVersion {
  const field = (name: string): string | undefined =>
    new RegExp(`(?:^|;)\\s*${name}=([^;]*)`).exec(description)?.[1]?.trim();
  const [version, algorithm] = Object.entries(ALGORITHMS).find(([known]) => known === field("version")) ?? [];
  if (version === undefined || (field("algorithm") ?? algorithm) !== algorithm) {
    throw new HttpError(400, "Unsupported authentication protocol version");
  }
  return version as ProtocolVersion;
}

function invalidSignature({ user }: SignedRequest): HttpError {
  return new HttpError(401, `Invalid signature for user or client '${user}'`);
}
