import { readFileSync } from "node:fs";
import type { ConnectionOptions } from "node:tls";
import type { RedisOptions } from "ioredis";
import { messageOf, UserError } from "../../protocol/errors.ts";

export interface RedisAddress {
  /** Safe to print: it holds no password. */
  readonly label: string;
  readonly options: RedisOptions;
}

// `URL` cannot parse an address with several hosts.
const NETWORK_URL =
  /^redis(?<tls>s)?(?<sentinel>\+sentinel)?:\/\/(?:(?<login>[^/?]*)@)?(?<hosts>[^/?]+)(?<path>[^?]*)(?:\?(?<query>.*))?$/;
const PARAMETERS = ["ca", "cert", "key", "sentinel-user", "sentinel-password"];

/** Reads `unix:///PATH`, `redis[s]://[USER:PASSWORD@]HOST[:PORT][/DB]` and `redis[s]+sentinel://…HOST,HOST/MASTER[/DB]`. */
export function parseRedisUrl(text: string): RedisAddress {
  if (text.startsWith("unix:///")) {
    const path = decoded(text.slice("unix://".length));
    return { label: path, options: { path } };
  }
  const { tls, sentinel, login = "", hosts, path = "", query } = NETWORK_URL.exec(text)?.groups ?? {};
  if (hosts === undefined)
    throw malformed("it is no URL such as redis://127.0.0.1:6379 or unix:///run/redis.sock");
  if (path.includes("@") || query?.match(/^[^=]*@/))
    throw malformed("in a password, write / as %2F and ? as %3F");
  const parameters = new URLSearchParams(query);
  const unknown = [...parameters.keys()].find((name) => !PARAMETERS.includes(name));
  if (unknown !== undefined) throw malformed(`its parameters can only be ${PARAMETERS.join(", ")}`);

  const segments = path.split("/").filter(Boolean).map(decoded);
  const master = sentinel ? segments.shift() : undefined;
  const common = {
    ...credentialsOf(login),
    db: databaseOf(segments),
    tls: tls ? tlsOf(parameters) : undefined,
  };
  if (!sentinel) {
    const server = serverOf(hosts, 6379);
    return { label: `${server.host}:${server.port}`, options: { ...common, ...server } };
  }
  if (master === undefined) throw malformed("a Sentinel address ends in the master's name, as in /mymaster");
  const options: RedisOptions = {
    ...common,
    name: master,
    sentinels: hosts.split(",").map((host) => serverOf(host, 26379)),
    sentinelUsername: parameters.get("sentinel-user") ?? undefined,
    sentinelPassword: parameters.get("sentinel-password") ?? undefined,
    sentinelTLS: common.tls,
    enableTLSForSentinelMode: common.tls !== undefined,
    failoverDetector: true,
  };
  return { label: `${hosts}/${master}`, options };
}

function credentialsOf(login: string): Pick<RedisOptions, "username" | "password"> {
  const [username = "", ...password] = login.split(":");
  return { username: decoded(username) || undefined, password: decoded(password.join(":")) || undefined };
}

function serverOf(text: string, defaultPort: number): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d{1,5}))?$/i.exec(text) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined || Number(port) > 65_535) {
    throw malformed("its host is not HOST or HOST:PORT");
  }
  return { host, port: port === undefined ? defaultPort : Number(port) };
}

function databaseOf(segments: readonly string[]): number {
  const text = segments.join("/");
  if (!/^\d*$/.test(text)) throw malformed("its database is not a number");
  return Number(text);
}

function tlsOf(parameters: URLSearchParams): ConnectionOptions {
  const read = (name: string): string | undefined => {
    const file = parameters.get(name);
    try {
      return file === null ? undefined : readFileSync(file, "utf8");
    } catch (error) {
      throw malformed(`its ${name} file cannot be read: ${messageOf(error)}`);
    }
  };
  return { ca: read("ca"), cert: read("cert"), key: read("key") };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw malformed("a % in it must be written %25");
  }
}

// The address itself is never repeated, since it may hold a password.
function malformed(cause: string): UserError {
  return new UserError(`The Redis address is wrong: ${cause}.`);
}
