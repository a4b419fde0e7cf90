import { readFileSync } from "node:fs";
import { codeOf } from "../../protocol/errors.ts";
import type { JsonObject } from "../../protocol/json.ts";

export interface Detection {
  readonly facts: JsonObject;
  readonly classes?: readonly string[];
}

/** A file's text, or undefined if it cannot be read. Tests pass a fake. */
export type ReadText = (path: string) => string | undefined;

export interface Detector {
  /** `once` lasts until the source is reset. */
  readonly refresh: "once" | "every-run";
  detect(read: ReadText): Detection;
}

export function readSystemFile(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    // A directory reads as empty, so that one function also tells what exists.
    return codeOf(error) === "EISDIR" ? "" : undefined;
  }
}

/** The fields of each line that has any. Only spaces and tabs separate them: a path may hold other white space. */
export function rowsOf(text = ""): string[][] {
  return text.split("\n").flatMap((line) => (line.trim() === "" ? [] : [line.trim().split(/[ \t]+/)]));
}

/** Classes are lower-case words: `ubuntu_24_04`. */
export function className(...parts: readonly string[]): string {
  return parts
    .join("_")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "_");
}
