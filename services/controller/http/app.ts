import type { ServerOptions } from "node:https";
import type { TypeBoxTypeProvider } from "@fastify/type-provider-typebox";
import websocket from "@fastify/websocket";
import Fastify, {
  type FastifyBaseLogger,
  type FastifyInstance,
  type RawReplyDefaultExpression,
  type RawRequestDefaultExpression,
  type RawServerDefault,
} from "fastify";
import { LIMITS } from "../../../shared/protocol/limits.ts";
import type { Log } from "../../../shared/support/log.ts";
import { answerErrors } from "./errors.ts";
import { compileValidator } from "./validation.ts";

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;

/** A server with no routes yet, which validates requests and answers errors in Mosa's way. */
export async function createApp(https: ServerOptions | undefined, log: Log): Promise<App> {
  const app = Fastify({
    https: https ?? null,
    bodyLimit: LIMITS.requestBodyBytes,
    routerOptions: { maxParamLength: 1024, ignoreTrailingSlash: true, ignoreDuplicateSlashes: true },
    forceCloseConnections: true,
    // Attributes and facts may have any key, and are only ever read as own properties.
    onProtoPoisoning: "ignore",
    onConstructorPoisoning: "ignore",
  }).withTypeProvider<TypeBoxTypeProvider>();
  app.setValidatorCompiler(compileValidator);
  // Response schemas type the handlers and describe the API; they filter nothing.
  app.setSerializerCompiler(() => (body) => JSON.stringify(body));
  answerErrors(app, log);
  // Before any hook that can refuse a request: only its own hooks close the socket of a refused upgrade.
  await app.register(websocket, { options: { maxPayload: LIMITS.agentMessageBytes } });
  return app;
}
