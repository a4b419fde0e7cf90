import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import type { Store } from "../../../shared/store/store.ts";
import { grants } from "../access/caller.ts";
import type { App } from "../http/app.ts";
import { HttpError } from "../http/errors.ts";
import { headerOf, identifyChefClient, isSigned, requireSignedBody } from "./authentication.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** A node's own key may call it too; the handler limits it to that node. */
    ownNode?: boolean;
  }
}

export interface ChefSettings {
  readonly chefOrganization: string;
  readonly nodeBodyBytes: number;
}

const API_VERSION_HEADER = "X-Ops-Server-API-Version";
const API_VERSIONS = ["0", "1", "2"];

/** Serves routes as a Chef server would: with and without the organization's prefix, and to signed requests. */
export function addChefRoutes(
  app: App,
  store: Store,
  settings: ChefSettings,
  addRoutes: (scope: App) => void,
): void {
  for (const prefix of ["", "/organizations/:organization"]) {
    const plugin = async (scope: App): Promise<void> => {
      takeRawBodies(scope, settings.nodeBodyBytes);
      scope.addHook("onRequest", negotiateApiVersion);
      acceptSignatures(scope, store);
      scope.addHook("preHandler", async (request) => requireOrganization(request, settings.chefOrganization));
      addRoutes(scope);
    };
    void app.register(plugin, { prefix });
  }
}

export function rawBodyOf({ body }: FastifyRequest): Uint8Array {
  return body instanceof Uint8Array ? body : new Uint8Array();
}

/** Where the client reached us, with the prefix if it used one. */
export function baseUrlOf(request: FastifyRequest): string {
  const scheme = headerOf(request, "X-Forwarded-Proto") === "https" ? "https" : request.protocol;
  const organization = organizationOf(request);
  const prefix = organization === undefined ? "" : `/organizations/${encodeURIComponent(organization)}`;
  return `${scheme}://${request.host}${prefix}`;
}

/** A signature covers the bytes, and the handlers check a node in Chef's words. Schemas here only describe. */
function takeRawBodies(scope: App, bodyLimit: number): void {
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser("*", { parseAs: "buffer", bodyLimit }, (_request, body, done) =>
    done(null, body),
  );
  scope.setValidatorCompiler(() => () => true);
  scope.setErrorHandler<FastifyError>((error, _request, reply) => {
    if (error.code !== "FST_ERR_CTP_BODY_TOO_LARGE") throw error;
    const limit = `${bodyLimit.toLocaleString("en-US")} bytes (the server's --node-body-limit)`;
    return reply.code(413).send({ error: `The request body is over the limit of ${limit}.` });
  });
}

async function negotiateApiVersion(
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply | undefined> {
  const asked = headerOf(request, API_VERSION_HEADER) || "0";
  const isKnown = API_VERSIONS.includes(asked);
  const version = isKnown ? asked : "-1";
  const versions = {
    min_version: "0",
    max_version: "2",
    request_version: version,
    response_version: version,
  };
  reply.header(API_VERSION_HEADER, JSON.stringify(versions));
  if (isKnown) return undefined;
  return reply.code(406).send({
    error: "invalid-x-ops-server-api-version",
    message: `Specified version ${asked} not supported`,
    min_version: 0,
    max_version: 2,
  });
}

/** A signature covers the body too, so it cannot be checked where tokens are. */
function acceptSignatures(scope: App, store: Store): void {
  scope.addHook("onRoute", (route) => {
    route.config = { ...route.config, hasOwnAuthentication: isSigned };
  });
  scope.addHook("onRequest", async (request, reply) => {
    if (isSigned(request))
      request.caller = await scope.authenticate(reply, () => identifyChefClient(store, request));
  });
  scope.addHook("preValidation", async (request) => {
    if (!isSigned(request)) return;
    requireSignedBody(request, rawBodyOf(request));
    const { access, ownNode } = request.routeOptions.config;
    const { role } = request.caller;
    if (role === "node" ? ownNode : access !== undefined && grants(request.caller, access)) return;
    throw new HttpError(403, `This needs a key with the role ${access}, and yours has ${role}.`);
  });
}

function requireOrganization(request: FastifyRequest, served: string): void {
  const organization = organizationOf(request) ?? served;
  if (organization !== served) {
    throw new HttpError(404, `organization '${organization}' does not exist.`);
  }
}

function organizationOf({ params }: FastifyRequest): string | undefined {
  return (params as { organization?: string }).organization;
}
