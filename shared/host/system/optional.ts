import { codeOf } from "../../protocol/errors.ts";

/** The result of reading a file or a directory, or nothing if there is none. Other errors stay errors. */
export function ifExists<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}
