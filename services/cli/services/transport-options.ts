import { isIP } from "node:net";
import { type Command, InvalidArgumentError } from "commander";
import { UserError } from "../../../shared/protocol/errors.ts";
import { isLoopback } from "../../../shared/support/loopback.ts";
import type { TransportSettings } from "../../controller/tls/transport.ts";
import { setting } from "../support/options.ts";

export interface TransportOptions {
  readonly tls?: boolean;
  readonly tlsName?: readonly string[];
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly newAuthority?: boolean;
  readonly plainHttp?: boolean;
}

export function addTransportOptions(command: Command): Command {
  return command
    .addOption(setting("--tls", "serve TLS on loopback too, as on any other address"))
    .addOption(
      setting("--tls-name <name>", "another name for the server's own certificate; repeat it, or use commas")
        .argParser(asHostNames)
        .conflicts("tlsCert"),
    )
    .addOption(setting("--tls-cert <file>", "serve this certificate chain, and make none"))
    .addOption(setting("--tls-key <file>", "the key of --tls-cert"))
    .addOption(
      setting("--new-authority", "replace a certificate authority whose key is lost").conflicts("tlsCert"),
    )
    .addOption(setting("--plain-http", "serve no TLS even off loopback, because a proxy does"));
}

export function transportSettings(options: TransportOptions, host: string): TransportSettings {
  const { tls, tlsName = [], tlsCert, tlsKey, newAuthority = false, plainHttp } = options;
  if ((tlsCert === undefined) !== (tlsKey === undefined))
    throw new UserError("Give --tls-cert and --tls-key together.");
  const asksForTls = tls || tlsCert !== undefined || tlsName.length > 0 || newAuthority;
  if (plainHttp && asksForTls) throw new UserError("--plain-http cannot go with an option for TLS.");
  if (tlsCert !== undefined && tlsKey !== undefined)
    return { kind: "certificate", certificateFile: tlsCert, keyFile: tlsKey };
  if (plainHttp || (isLoopback(host) && !asksForTls)) return { kind: "plain" };
  const isWildcard = host === "0.0.0.0" || host === "::";
  return { kind: "authority", names: isWildcard ? tlsName : [...tlsName, host], replace: newAuthority };
}

function asHostNames(text: string, earlier: readonly string[] = []): string[] {
  const names = text.split(",").map((name) => name.trim());
  if (!names.every((name) => isIP(name) !== 0 || /^(?:\*\.)?[\w.-]{1,253}$/.test(name)))
    throw new InvalidArgumentError("Write a host name or an IP address, with no scheme or port.");
  return [...earlier, ...names];
}
