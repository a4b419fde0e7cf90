import { codeOf, messageOf, UserError } from "../../protocol/errors.ts";

/** A failure that left the host as it was, so it refreshes nothing. */
export class NothingChangedError extends UserError {}

/** A system error in words, without the system call and the pinned path that Node puts in its message. */
export function causeOf(error: unknown): string {
  const [, words] = /^E[A-Z]+: ([^,]+),/.exec(messageOf(error)) ?? [];
  return words ?? messageOf(error);
}

export function isMissing(error: unknown): boolean {
  return codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR";
}

/** The result of reading a file or a directory, or undefined if there is none. Other errors stay errors. */
export function ifExists<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** What to throw in place of a system error. Other errors explain themselves. */
export function explained(error: unknown, action: string): unknown {
  return codeOf(error) === undefined ? error : new UserError(`cannot ${action}: ${causeOf(error)}`);
}

/** Like `explained`, for the part of a change that comes before anything is touched. */
export function asNothingChanged(error: unknown, action: string): unknown {
  const failure = explained(error, action);
  return failure instanceof UserError ? new NothingChangedError(failure.message) : failure;
}
