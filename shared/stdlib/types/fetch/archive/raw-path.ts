import { posix } from "node:path";

/** A path with one character for each of its bytes, since the names in an archive need not be valid UTF-8. */
export type RawPath = string;

export function rawPath(name: string | Buffer): RawPath {
  return Buffer.from(name).toString("latin1");
}

export function bytesOf(path: RawPath): Buffer {
  return Buffer.from(path, "latin1");
}

/** For messages, and for functions that take only text. */
export function textOf(path: RawPath): string {
  return bytesOf(path).toString();
}

/** The absolute form of a path below a directory. */
export function below(directory: string, path: RawPath): RawPath {
  return posix.join(rawPath(directory), path);
}

/** The directories above a relative path, nearest first. The last is `.`. */
export function ancestorsOf(path: RawPath): RawPath[] {
  return path === "." ? [] : [posix.dirname(path), ...ancestorsOf(posix.dirname(path))];
}

const LISTED = 10;

/** The first few paths as text, and a count of the others. */
export function shortList(paths: readonly RawPath[]): string[] {
  const more = paths.length > LISTED ? [`and ${paths.length - LISTED} more`] : [];
  return [...paths.slice(0, LISTED).map(textOf), ...more];
}
