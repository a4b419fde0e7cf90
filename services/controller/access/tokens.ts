import { createPublicKey } from "node:crypto";
import type { CreateTokenBody } from "../../../shared/protocol/api/access.ts";
import { DAY, formatDuration } from "../../../shared/protocol/duration.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { newId, newSecret } from "../../../shared/protocol/ids.ts";
import { tokenHash } from "../../../shared/protocol/token-text.ts";
import { audit, type AuditEntry } from "../../../shared/store/records/audit.ts";
import { CONFIGURATIONS } from "../../../shared/store/records/nodes.ts";
import {
  MAX_JOIN_TOKEN_MS,
  ROLES,
  type Token,
  TOKEN_NAMES,
  TOKENS,
} from "../../../shared/store/records/tokens.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { Transaction } from "../../../shared/store/transaction.ts";
import { HttpError } from "../http/errors.ts";
import { type Caller, reaches, requireReach } from "./caller.ts";

export const JOIN_TOKEN_MS = 7 * DAY;

type TokenRequest = CreateTokenBody & Pick<Token, "role">;

export function newTokenText(): string {
  return `mosa_${newSecret()}`;
}

/** A Chef key has no text. */
export async function createToken(
  store: Store,
  caller: Caller,
  body: CreateTokenBody,
): Promise<{ token: Token; text?: string }> {
  const request: TokenRequest = { ...body, role: body.role ?? (await impliedRole(store, body)) };
  checkRequest(request);
  if (request.environments === undefined && caller.environments !== undefined) {
    throw new HttpError(403, `The token '${caller.name}' can create tokens only for its own environments.`);
  }
  for (const environment of request.environments ?? []) requireReach(caller, environment);

  const text = request.chefKey === undefined ? newTokenText() : undefined;
  const token = tokenFor(request, text, caller.name, store.now());
  await store.update(async (transaction) => {
    const row = await store.read(TOKENS, token.name);
    if (row.value) throw new HttpError(409, `There is a token named '${token.name}' already.`);
    putToken(transaction.expect(row), token);
  });
  return { token, text };
}

export function putToken(transaction: Transaction, token: Token): void {
  transaction.put(TOKENS, token.name, token);
  if (token.hash !== undefined) transaction.put(TOKEN_NAMES, token.hash, token.name);
  audit(transaction, entryFor("token.create", token.createdBy, token));
}

export function revokeToken(store: Store, caller: Caller, name: string): Promise<Token> {
  return store.update(async (transaction) => {
    const row = await store.read(TOKENS, name);
    const token = row.value;
    if (token === undefined) throw new HttpError(404, `There is no token named '${name}'.`);
    if (!mayManage(caller, token)) {
      throw new HttpError(403, `The token '${name}' reaches environments that '${caller.name}' does not.`);
    }
    transaction.expect(row).delete(TOKENS, name);
    if (token.hash !== undefined) transaction.delete(TOKEN_NAMES, token.hash);
    audit(transaction, entryFor("token.revoke", caller.name, token));
    return token;
  });
}

/** An admin of some environments sees and revokes only the tokens that stay within them. */
export function mayManage(caller: Caller, { environments }: Token): boolean {
  return environments?.every((name) => reaches(caller, name)) ?? caller.environments === undefined;
}

async function impliedRole(store: Store, { name = "", chefKey }: CreateTokenBody): Promise<Token["role"]> {
  if (chefKey === undefined) throw new UserError(`A token needs a role: ${ROLES.join(", ")} or join.`);
  return (await store.get(CONFIGURATIONS, name)) === undefined ? "operator" : "node";
}

function checkRequest({
  name,
  role,
  environments,
  expiresInMs,
  node,
  tags,
  uses,
  chefKey,
}: TokenRequest): void {
  if (/^(?:mosa|node|schedule|rollout):/.test(name ?? ""))
    throw new UserError(`In the audit log, '${name}' would pass for a part of Mosa. Choose another name.`);
  if (role !== "join" && (node ?? tags ?? uses) !== undefined)
    throw new UserError("Only a join token can have a node, tags or a number of uses.");
  if (role === "join" && (environments?.length ?? 0) > 1)
    throw new UserError("A join token puts its nodes in one environment; give no more than one.");
  if (role === "join" && (expiresInMs ?? 0) > MAX_JOIN_TOKEN_MS)
    throw new UserError(`A join token lasts for at most ${formatDuration(MAX_JOIN_TOKEN_MS)}.`);
  if (role === "node" && chefKey === undefined)
    throw new UserError("The role node is for a node's own Chef key. An agent enrols with the role join.");
  if (chefKey !== undefined && (role === "join" || role === "metrics" || role === "previewer"))
    throw new UserError("A Chef key has the role node, viewer, operator or admin.");
  if (chefKey !== undefined && name === undefined)
    throw new UserError("A Chef key needs the name that its client signs with.");
}

function tokenFor(request: TokenRequest, text: string | undefined, by: string, now: number): Token {
  const { role, environments, node, tags } = request;
  const lifeMs = request.expiresInMs ?? (role === "join" ? JOIN_TOKEN_MS : undefined);
  return {
    name: request.name ?? `${role}-${newId().slice(0, 8)}`,
    role,
    environments: environments && [...new Set(environments)],
    createdAt: now,
    createdBy: by,
    expiresAt: lifeMs && now + lifeMs,
    node,
    tags,
    usesLeft: request.uses,
    hash: text && tokenHash(text),
    publicKey: request.chefKey && rsaPublicKey(request.chefKey),
  };
}

function rsaPublicKey(pem: string): string {
  if (pem.includes("PRIVATE KEY")) throw new UserError("Send the public half of the Chef key only.");
  try {
    const key = createPublicKey(pem);
    if (key.asymmetricKeyType === "rsa") return key.export({ type: "spki", format: "pem" }).toString();
  } catch {
    // Refused below, as is a key of another kind.
  }
  throw new UserError("A Chef key must be an RSA key in PEM form.");
}

function entryFor(action: string, by: string, token: Token): AuditEntry {
  const { name, role, environments = [], node, publicKey } = token;
  const traits = [role, publicKey && "Chef key", node && `for ${node}`];
  if (environments.length > 1) traits.push(`in ${environments.join(" ")}`);
  const environment = environments.length === 1 ? environments[0] : undefined;
  return { by, action, subject: name, environment, detail: traits.filter(Boolean).join(", ") };
}
