import { readFileSync } from "node:fs";
import { refuseUntrustedHardLink } from "./change.ts";
import { asNothingChanged, NothingChangedError } from "./errors.ts";
import { locate, type Location, MissingDirectoryError } from "./location.ts";

export interface ReadOptions {
  /** Whether a link at the path itself is followed, or counts as no file. */
  readonly follow?: boolean;
  readonly maxBytes?: number;
}

/** A file's content, or undefined if it is missing. No other user can make this read a file that is not theirs. */
export function readFile(
  path: string,
  { follow = true, maxBytes = Infinity }: ReadOptions = {},
): Buffer | undefined {
  let location: Location | undefined;
  try {
    location = locate(path, { follow });
    const file = location.existing;
    if (file === undefined || file.stats.isSymbolicLink()) return undefined;
    if (!file.stats.isFile()) throw new NothingChangedError(`${path} is not a regular file`);
    if (file.stats.size > maxBytes) throw new NothingChangedError(`${path} is larger than ${maxBytes} bytes`);
    refuseUntrustedHardLink(location.directory, file);
    return readFileSync(file.pinned);
  } catch (error) {
    if (error instanceof MissingDirectoryError) return undefined;
    throw asNothingChanged(error, `read ${path}`);
  } finally {
    location?.close();
  }
}
