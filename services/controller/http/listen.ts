import type { AddressInfo } from "node:net";
import { codeOf, messageOf, UserError } from "../../../shared/protocol/errors.ts";
import type { Context } from "../context.ts";
import type { App } from "./app-type.ts";

/** Gives the URL that the controller answers at. */
export async function listen(app: App, { settings, transport }: Context): Promise<string> {
  const { host, port } = settings.listen;
  await app.ready();
  try {
    await app.listen({ host, port, backlog: 4096 });
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "the port is in use" : messageOf(error);
    throw new UserError(`Cannot listen on ${host}:${port}: ${cause}. Choose another address with --listen.`);
  }
  const scheme = transport.tls ? "https" : "http";
  return `${scheme}://${host.includes(":") ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
}
