import type { FastifyRequest } from "fastify";
import { nodeOfCredential } from "../../../shared/protocol/agent-protocol.ts";
import { sha256 } from "../../../shared/protocol/hash.ts";
import { ENROLMENTS } from "../../../shared/store/nodes.ts";
import type { Store } from "../../../shared/store/store.ts";
import { TOKENS } from "../../../shared/store/tokens.ts";
import type { Context } from "../context.ts";
import type { App } from "../http/app-type.ts";
import { HttpError } from "../http/errors.ts";
import { type Access, type Caller, grants } from "./caller.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    access?: Access;
  }
  interface FastifyRequest {
    /** Set on every route that is not public. */
    caller: Caller;
  }
}

/** Every route states its `config.access`, or the controller does not start. */
export function guardRoutes(app: App, { store }: Context): void {
  app.decorateRequest("caller");
  app.addHook("onRoute", ({ url, config }) => {
    if (config?.access === undefined) throw new Error(`The route ${url} does not say who may call it.`);
  });
  app.addHook("onRequest", async (request) => {
    const { access } = request.routeOptions.config;
    if (request.is404 || access === "public") return;
    request.caller = await identify(store, request);
    if (access === undefined || !grants(request.caller, access)) {
      throw new HttpError(
        403,
        `This needs a token with the role ${access}, and yours has ${request.caller.role}.`,
      );
    }
  });
}

async function identify(store: Store, request: FastifyRequest): Promise<Caller> {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
  if (token === undefined) throw new HttpError(401, "Send a token, as 'Authorization: Bearer TOKEN'.");
  const node = nodeOfCredential(token);
  if (node !== undefined) {
    const enrolment = await store.get(ENROLMENTS, node);
    if (enrolment?.credentialHash === sha256(token)) return { name: node, role: "node" };
    throw new HttpError(401, "The server does not know this node's credential.");
  }
  const known = await store.get(TOKENS, sha256(token));
  if (known === undefined) throw new HttpError(401, "The server does not accept this token.");
  return known;
}
