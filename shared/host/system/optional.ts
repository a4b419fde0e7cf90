import { isMissing } from "../files/errors.ts";

/** The result of reading a file or a directory, or nothing if there is none. Other errors stay errors. */
export function ifExists<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}
