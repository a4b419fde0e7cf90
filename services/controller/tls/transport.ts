import { rmSync } from "node:fs";
import { hostname, networkInterfaces } from "node:os";
import { join } from "node:path";
import { createSecureContext, Server } from "node:tls";
import { SECOND } from "../../../shared/protocol/duration.ts";
import { messageOf, UserError } from "../../../shared/protocol/errors.ts";
import type { Hash } from "../../../shared/protocol/hash.ts";
import type { Log } from "../../../shared/support/log.ts";
import { readPrivateFile, writePrivateFile } from "../../../shared/support/private-file.ts";
import { repeat, type Stoppable } from "../../../shared/support/repeat.ts";
import type { Store } from "../../../shared/store/store.ts";
import { Authority, type Credentials } from "./authority.ts";

export type TransportSettings =
  | { readonly kind: "plain" }
  | { readonly kind: "certificate"; readonly certificateFile: string; readonly keyFile: string }
  /** `names` go in the certificate, beside this machine's own. */
  | { readonly kind: "authority"; readonly names: readonly string[]; readonly replace: boolean };

/** How a controller is reached. */
export interface Transport {
  /** Missing for plain HTTP. */
  readonly tls?: { readonly first: Credentials; latest(): Promise<Credentials> };
  /** Of the fleet's own authority, when this controller serves with that. */
  readonly fingerprint?: Hash;
}

const RENEWAL_CHECK_MS = 10 * SECOND;

export async function openTransport(
  store: Store,
  settings: TransportSettings,
  dataDirectory: string,
): Promise<Transport> {
  const transport = await transportFor(store, settings, dataDirectory);
  const path = fingerprintFile(dataDirectory);
  if (transport.fingerprint !== undefined) writePrivateFile(path, `${transport.fingerprint}\n`);
  else if (readPrivateFile(path) !== undefined) rmSync(path, { force: true });
  return transport;
}

export function fingerprintFile(dataDirectory: string): string {
  return join(dataDirectory, "fingerprint");
}

/** New connections get a renewed or replaced certificate, with no restart. A bad one leaves the old in use. */
export function keepCertificateCurrent(server: unknown, { tls }: Transport, log: Log): Stoppable {
  if (tls === undefined || !(server instanceof Server)) return { stop: async () => {} };
  let served = tls.first;
  return repeat("Renewing the certificate", RENEWAL_CHECK_MS, log, async () => {
    const latest = await tls.latest();
    if (latest.cert === served.cert) return;
    server.setSecureContext(latest);
    served = latest;
    log.info("serving a new certificate");
  });
}

async function transportFor(
  store: Store,
  settings: TransportSettings,
  dataDirectory: string,
): Promise<Transport> {
  if (settings.kind === "plain") return {};
  if (settings.kind === "certificate") {
    const latest = async (): Promise<Credentials> =>
      readCredentials(settings.certificateFile, settings.keyFile);
    return { tls: { first: await latest(), latest } };
  }
  const authority = await Authority.open(store, dataDirectory, settings.replace);
  const names = [...new Set([...settings.names, ...machineNames()])];
  const latest = (): Promise<Credentials> => authority.credentials(names);
  return { tls: { first: await latest(), latest }, fingerprint: authority.fingerprint };
}

function readCredentials(certificateFile: string, keyFile: string): Credentials {
  const credentials = { cert: readPem(certificateFile), key: readPem(keyFile) };
  try {
    createSecureContext(credentials);
    return credentials;
  } catch (error) {
    const cause = messageOf(error).split(":").at(-1);
    throw new UserError(
      `${certificateFile} and ${keyFile} are not a certificate and its key, in PEM form (${cause}).`,
    );
  }
}

function readPem(path: string): string {
  const text = readPrivateFile(path);
  if (!text)
    throw new UserError(
      `Cannot read ${path}: ${text === undefined ? "there is no such file" : "it is empty"}.`,
    );
  return text;
}

function machineNames(): string[] {
  const addresses = Object.values(networkInterfaces()).flatMap((list = []) =>
    list.map(({ address }) => address),
  );
  return [hostname(), "localhost", ...addresses];
}
