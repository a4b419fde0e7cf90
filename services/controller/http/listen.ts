import type { AddressInfo } from "node:net";
import { codeOf, messageOf, UserError } from "../../../shared/protocol/errors.ts";
import type { App } from "./app.ts";

export interface ListenAddress {
  readonly host: string;
  readonly port: number;
}

/** Returns the URL that the controller answers at. */
export async function listen(app: App, { host, port }: ListenAddress, hasTls: boolean): Promise<string> {
  await app.ready();
  try {
    await app.listen({ host, port, backlog: 4096 });
  } catch (error) {
    const cause = codeOf(error) === "EADDRINUSE" ? "the port is in use" : messageOf(error);
    throw new UserError(`Cannot listen on ${host}:${port}: ${cause}. Choose another address with --listen.`);
  }
  const scheme = hasTls ? "https" : "http";
  return `${scheme}://${host.includes(":") ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
}
