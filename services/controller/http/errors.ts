import type { FastifyError, FastifyInstance } from "fastify";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Log } from "../../../shared/support/log.ts";
import { describeOutage, isUnavailable } from "../../../shared/store/errors.ts";

/** A refusal with a status of its own. Any other UserError is a 400. */
export class HttpError extends UserError {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** Every error is answered as `{ "error": [message] }`. */
export function answerErrors(app: FastifyInstance, log: Log): void {
  app.setNotFoundHandler((request, reply) =>
    reply.code(404).send({ error: [`There is no route ${request.method} ${request.url.split("?")[0]}.`] }),
  );
  app.setErrorHandler<FastifyError>((error, request, reply) => {
    const [status, message] = explain(error, request.routeOptions.bodyLimit);
    if (status === 500) log.error({ err: error, route: request.routeOptions.url }, "a request failed");
    return reply.code(status).send({ error: [message] });
  });
}

function explain(error: FastifyError, bodyLimit: number): [status: number, message: string] {
  if (error.code === "FST_ERR_CTP_BODY_TOO_LARGE") {
    return [413, `The request body is over the limit of ${bodyLimit.toLocaleString("en-US")} bytes.`];
  }
  if (error.statusCode !== undefined && error.statusCode < 500) return [error.statusCode, error.message];
  if (isUnavailable(error)) return [503, `The server cannot use Redis right now: ${describeOutage(error)}.`];
  if (error instanceof UserError) return [error.statusCode ?? 400, error.message];
  return [500, "The server failed; its log has the cause."];
}
