import type { IncomingHttpHeaders } from "node:http";
import { buffer } from "node:stream/consumers";
import { formatDuration, SECOND } from "../protocol/duration.ts";
import { codeOf, messageOf, UserError } from "../protocol/errors.ts";

export interface Endpoint {
  readonly url: string;
  readonly token: string;
}

export interface HttpRequest {
  readonly method: "GET" | "POST" | "PUT" | "DELETE";
  readonly path: string;
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
  /** How long the server may stay silent. */
  readonly timeoutMs?: number;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

/** The server gave no answer. */
export class UnreachableError extends UserError {}

/** The server answered with an error. */
export class RefusedError extends UserError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Whether the same request may yet succeed. */
export function isTransient(error: unknown): boolean {
  if (error instanceof RefusedError) return error.status === 429 || error.status > 500;
  return error instanceof UnreachableError;
}

export function serverUrl(text: string): string {
  if (!/^https?:\/\//.test(text) || !URL.canParse(text)) {
    throw new UserError(`'${text}' is no server address; write one like http://127.0.0.1:8470.`);
  }
  return text.replace(/\/+$/, "");
}

/** Rejects unless the answer is a success. */
export async function callServer(endpoint: Endpoint, request: HttpRequest): Promise<HttpResponse> {
  const response = await exchange(endpoint, request).catch((error: unknown) => {
    throw new UnreachableError(`Cannot reach the server at ${endpoint.url}: ${describeNetworkError(error)}.`);
  });
  if (response.status >= 300) throw new RefusedError(response.status, refusalOf(endpoint, response));
  return response;
}

export function describeNetworkError(error: unknown): string {
  const code = codeOf(error);
  if (code === "ECONNREFUSED") return "nothing is listening there";
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") return "its name does not resolve";
  return messageOf(error) || (code ?? "unknown error");
}

async function exchange(endpoint: Endpoint, request: HttpRequest): Promise<HttpResponse> {
  const { method, path, body, timeoutMs = 10 * SECOND } = request;
  const transport = await (endpoint.url.startsWith("https:") ? import("node:https") : import("node:http"));
  const headers = {
    authorization: `Bearer ${endpoint.token}`,
    ...(body === undefined ? {} : { "content-type": "application/json" }),
    ...request.headers,
  };
  return new Promise((resolve, reject) => {
    const outgoing = transport.request(
      endpoint.url + path,
      { method, headers, timeout: timeoutMs },
      (incoming) => {
        buffer(incoming).then(
          (content) =>
            resolve({ status: incoming.statusCode ?? 0, headers: incoming.headers, body: content }),
          reject,
        );
      },
    );
    outgoing.on("timeout", () => outgoing.destroy(new Error(`no answer in ${formatDuration(timeoutMs)}`)));
    outgoing.on("error", reject).end(body === undefined ? undefined : JSON.stringify(body));
  });
}

function refusalOf({ url }: Endpoint, { status, body }: HttpResponse): string {
  try {
    const { error } = JSON.parse(body.toString()) as { error?: unknown };
    if (error !== undefined) return [error].flat().join(" ");
  } catch {
    // Not one of our errors: a proxy answered, or another program.
  }
  return `The server at ${url} answered with HTTP status ${status}.`;
}
