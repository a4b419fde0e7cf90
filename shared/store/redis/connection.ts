import { Redis, type RedisOptions } from "ioredis";
import { formatDuration, SECOND } from "../../protocol/duration.ts";
import { codeOf, messageOf, UserError } from "../../protocol/errors.ts";
import type { RedisAddress } from "./address.ts";

/** Redis is down, frozen or full. Nothing is known of a write that fails this way: it may yet land. */
export class StoreUnavailableError extends UserError {}

const COMMAND_TIMEOUT_MS = 3 * SECOND;
const FIRST_CONNECTION_MS = 5 * SECOND;

/** `silenceMs` is how long a socket may leave a command unanswered before it is replaced. */
export function reconnectingOptions({ options }: RedisAddress, silenceMs: number): RedisOptions {
  const retryStrategy = (attempt: number): number => Math.min(attempt * 100, SECOND);
  return {
    ...options,
    connectTimeout: COMMAND_TIMEOUT_MS,
    socketTimeout: silenceMs,
    retryStrategy,
    sentinelRetryStrategy: retryStrategy,
    sentinelCommandTimeout: SECOND,
    // After a failover the old master is a replica.
    reconnectOnError: (error) => error.message.includes("READONLY"),
  };
}

/** A connection whose commands fail at once while Redis is away, and which finds its way back by itself. */
export async function connectRedis(
  address: RedisAddress,
  commandTimeout = COMMAND_TIMEOUT_MS,
): Promise<Redis> {
  const redis = new Redis({
    ...reconnectingOptions(address, 2 * commandTimeout),
    lazyConnect: true,
    enableOfflineQueue: false,
    enableAutoPipelining: true,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout,
  });
  // Later errors reach the callers of commands; the first explains a failure to connect.
  let cause: unknown;
  redis.on("error", (error) => (cause ??= error));
  try {
    await firstConnection(redis);
    return redis;
  } catch (error) {
    redis.disconnect();
    throw new StoreUnavailableError(`Cannot reach Redis at ${address.label}: ${describe(cause ?? error)}.`);
  }
}

/** A Redis that is still loading its data is waited for, however long that takes. */
function firstConnection(redis: Redis): Promise<void> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      if (redis.status !== "connect")
        reject(new Error(`no answer in ${formatDuration(FIRST_CONNECTION_MS)}`));
    }, FIRST_CONNECTION_MS);
    redis
      .connect()
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

function describe(error: unknown): string {
  if (codeOf(error) === "ECONNREFUSED" || codeOf(error) === "ENOENT") return "nothing is listening there";
  if (/^(WRONGPASS|NOAUTH)/.test(messageOf(error))) return "it refuses the user name or password";
  return messageOf(error).replace(/\.$/, "");
}

const CONNECTION_TROUBLE =
  /^(Stream isn't writeable|Command timed out|Command aborted|Connection is closed|Socket timeout|Reached the max retries)/;
const SERVER_TROUBLE = /\b(OOM|LOADING|READONLY|MISCONF|MASTERDOWN|NOREPLICAS|BUSY)\b/;

/** The cause of an error that `isUnavailable`, for a user. What Redis itself said is kept; what its client said is not. */
export function describeOutage(error: unknown): string {
  if (/^(Command timed out|Socket timeout)/.test(messageOf(error))) return "it does not answer";
  return CONNECTION_TROUBLE.test(messageOf(error)) ? "the connection to it is down" : describe(error);
}

/** Whether an error means that Redis cannot serve now, as opposed to a bug or a user's mistake. */
export function isUnavailable(error: unknown): boolean {
  if (error instanceof UserError) return error instanceof StoreUnavailableError;
  return CONNECTION_TROUBLE.test(messageOf(error)) || SERVER_TROUBLE.test(messageOf(error));
}
