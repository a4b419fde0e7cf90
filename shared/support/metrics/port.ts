import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { prometheusContentType } from "prom-client";
import { codeOf, messageOf, UserError } from "../../protocol/errors.ts";
import type { Log } from "../log.ts";
import type { Stoppable } from "../repeat.ts";

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface MetricsPort extends Stoppable {
  readonly port: number;
}

/** Serves GET /metrics, and nothing else, for a service that has no HTTP server of its own. */
export async function openMetricsPort(
  { host, port }: Address,
  render: () => Promise<string>,
  log: Log,
): Promise<MetricsPort> {
  const server = createServer((request, response) => {
    if (request.url?.split("?")[0] !== "/metrics") return void response.writeHead(404).end("Try /metrics.\n");
    render().then(
      (text) => response.writeHead(200, { "content-type": prometheusContentType }).end(text),
      (error: unknown) => response.writeHead(500).end(`${messageOf(error)}\n`),
    );
  });
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "the port is in use" : messageOf(error);
    throw new UserError(
      `Cannot serve metrics on ${host}:${port}: ${cause}. Choose another address with --metrics-listen.`,
    );
  }
  const bound = (server.address() as AddressInfo).port;
  log.info({ port: bound }, "serving metrics");
  return { port: bound, stop: async () => server.close().closeAllConnections() };
}
