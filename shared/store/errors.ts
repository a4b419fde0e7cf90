import { codeOf, messageOf, UserError } from "../protocol/errors.ts";

/** Redis is down, frozen or full. Nothing is known of a write that fails this way: it may yet be made. */
export class StoreUnavailableError extends UserError {}

const CONNECTION_FAILURE =
  /^(Stream isn't writeable|Command timed out|Command aborted|Connection is closed|Socket timeout|Reached the max retries)/;
const SERVER_REFUSAL = /\b(OOM|LOADING|READONLY|MISCONF|MASTERDOWN|NOREPLICAS|BUSY)\b/;

/** Whether an error means that Redis cannot serve now, as opposed to a bug or a user's mistake. */
export function isUnavailable(error: unknown): boolean {
  if (error instanceof UserError) return error instanceof StoreUnavailableError;
  return CONNECTION_FAILURE.test(messageOf(error)) || SERVER_REFUSAL.test(messageOf(error));
}

/** The cause of an error that `isUnavailable`, for a user. Redis's own words are kept, but not its client's. */
export function describeOutage(error: unknown): string {
  if (/^(Command timed out|Socket timeout)/.test(messageOf(error))) return "it does not answer";
  return CONNECTION_FAILURE.test(messageOf(error)) ? "the connection to it is down" : describeRefusal(error);
}

export function describeRefusal(error: unknown): string {
  if (codeOf(error) === "ECONNREFUSED" || codeOf(error) === "ENOENT") return "nothing is listening there";
  if (/^(WRONGPASS|NOAUTH)/.test(messageOf(error))) return "it refuses the user name or password";
  return messageOf(error).replace(/\.$/, "");
}
