import { nodeOfCredential } from "../../../shared/protocol/agent-protocol.ts";
import { sha256 } from "../../../shared/protocol/hash.ts";
import { tokenHash } from "../../../shared/protocol/token-text.ts";
import { ENROLMENTS } from "../../../shared/store/records/nodes.ts";
import type { Store } from "../../../shared/store/store.ts";
import { hasExpired, TOKEN_NAMES, TOKENS } from "../../../shared/store/records/tokens.ts";
import { HttpError } from "../http/errors.ts";
import type { Caller } from "./caller.ts";

/** How every new agent learns that it must enrol. It is no failed attempt: no credential could have been right. */
export class NotEnrolledError extends HttpError {}

/** Who holds the token or the node's credential in an `Authorization` header. */
export async function identify(store: Store, authorization = ""): Promise<Caller> {
  const text = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  if (text === undefined) throw new HttpError(401, "Send a token, as 'Authorization: Bearer TOKEN'.");
  const node = nodeOfCredential(text);
  if (node === undefined) return holderOf(store, text);
  const enrolment = await store.get(ENROLMENTS, node);
  const credentialHash = sha256(text);
  if (enrolment?.credentialHash === credentialHash) return { name: node, role: "node", credentialHash };
  const Refusal = enrolment === undefined ? NotEnrolledError : HttpError;
  throw new Refusal(401, "The server does not know this node's credential.");
}

async function holderOf(store: Store, text: string): Promise<Caller> {
  const hash = tokenHash(text);
  const name = await store.get(TOKEN_NAMES, hash);
  const token = name === undefined ? undefined : await store.get(TOKENS, name);
  if (token?.hash !== hash) throw new HttpError(401, "The server does not accept this token.");
  if (hasExpired(token, store.now())) {
    throw new HttpError(
      401,
      `The token '${token.name}' has expired. An admin makes a new one with 'mosa token create'.`,
    );
  }
  return { name: token.name, role: token.role, environments: token.environments };
}
