import type { FastifyReply, FastifyRequest } from "fastify";
import { SECOND } from "../../../shared/protocol/duration.ts";
import type { Log } from "../../../shared/support/log.ts";
import type { Store } from "../../../shared/store/store.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import { type Access, type Caller, grants } from "./caller.ts";
import { FailedAttempts } from "./failed-attempts.ts";
import { identify, NotEnrolledError } from "./identify.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    access?: Access;
    /** For the requests that this picks, the route's own hooks identify the caller and check the access. */
    hasOwnAuthentication?: (request: FastifyRequest) => boolean;
  }
  interface FastifyRequest {
    /** Set on every route that is not public. */
    caller: Caller;
  }
  interface FastifyInstance {
    /** Runs a check of credentials. A 401 from it is a failed attempt, and past the limit of those a 429. */
    authenticate(reply: FastifyReply, check: () => Promise<Caller>): Promise<Caller>;
  }
}

/** Every route states its `config.access`, or the controller does not start. */
export function guardRoutes(app: App, store: Store, log: Log): void {
  const attempts = new FailedAttempts(log);
  app.decorateRequest("caller");
  app.decorate("authenticate", (reply, check) =>
    check().catch((error: unknown) => refuse(attempts, reply, error)),
  );
  app.addHook("onRoute", ({ url, config }) => {
    if (config?.access === undefined) throw new Error(`The route ${url} does not say who may call it.`);
  });
  app.addHook("onRequest", async (request, reply) => {
    if (request.is404 || request.routeOptions.config.access === "public") return;
    if (request.routeOptions.config.hasOwnAuthentication?.(request)) return;
    request.caller = await app.authenticate(reply, () => identify(store, request.headers.authorization));
    requireAccess(request);
  });
}

function requireAccess({ caller, routeOptions }: FastifyRequest): void {
  const { access } = routeOptions.config;
  if (access !== undefined && grants(caller, access)) return;
  throw new HttpError(403, `This needs a token with the role ${access}, and yours has ${caller.role}.`);
}

function refuse(attempts: FailedAttempts, reply: FastifyReply, error: unknown): never {
  if (!(error instanceof HttpError && error.statusCode === 401)) throw error;
  reply.header("www-authenticate", "Bearer");
  if (error instanceof NotEnrolledError) throw error;
  const waitMs = attempts.count(reply.request.ip, error.message);
  if (waitMs === 0) throw error;
  reply.header("retry-after", Math.ceil(waitMs / SECOND));
  throw new HttpError(429, "Too many attempts from this address have failed, and so has this one.");
}
