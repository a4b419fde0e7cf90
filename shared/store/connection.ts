import { Redis, type RedisOptions } from "ioredis";
import { SECOND } from "../protocol/duration.ts";
import { messageOf, UserError } from "../protocol/errors.ts";

export interface RedisAddress {
  /** Safe to print: it holds no password. */
  readonly label: string;
  readonly options: RedisOptions;
}

/** Redis is down, frozen or full. Nothing is known of a write that fails this way: it may yet land. */
export class StoreUnavailableError extends UserError {}

const COMMAND_TIMEOUT_MS = 3 * SECOND;

/** Reads `redis://`, `rediss://` and `unix:///path`. */
export function parseRedisUrl(text: string): RedisAddress {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "unix:")
    return { label: url.pathname, options: { path: decodeURIComponent(url.pathname) } };
  if (url?.protocol !== "redis:" && url?.protocol !== "rediss:") {
    throw new UserError(
      "The Redis address must be a URL such as redis://127.0.0.1:6379 or unix:///run/redis.sock.",
    );
  }
  const options: RedisOptions = {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || 6379),
    db: Number(url.pathname.slice(1) || 0),
    username: decodeURIComponent(url.username) || undefined,
    password: decodeURIComponent(url.password) || undefined,
    tls: url.protocol === "rediss:" ? {} : undefined,
  };
  return { label: url.host, options };
}

export function reconnectingOptions({ options }: RedisAddress): RedisOptions {
  return {
    ...options,
    connectTimeout: COMMAND_TIMEOUT_MS,
    retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
  };
}

/** A connection whose commands fail at once while Redis is away, and which finds its way back by itself. */
export async function connectRedis(address: RedisAddress): Promise<Redis> {
  const redis = new Redis({
    ...reconnectingOptions(address),
    lazyConnect: true,
    enableOfflineQueue: false,
    enableAutoPipelining: true,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout: COMMAND_TIMEOUT_MS,
  });
  // Later errors reach the callers of commands; the first explains a failure to connect.
  let cause: unknown;
  redis.on("error", (error) => (cause ??= error));
  try {
    await redis.connect();
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new StoreUnavailableError(`Cannot reach Redis at ${address.label}: ${messageOf(cause ?? error)}.`);
  }
}

/** Whether an error from a Redis command means that Redis cannot serve now, as opposed to a bug. */
export function isUnavailable(error: unknown): boolean {
  return (
    error instanceof StoreUnavailableError ||
    /Stream isn't writeable|Command timed out|Connection is closed|max retries per request|\b(OOM|LOADING|READONLY|MISCONF|MASTERDOWN|NOREPLICAS|BUSY)\b/.test(
      messageOf(error),
    )
  );
}
