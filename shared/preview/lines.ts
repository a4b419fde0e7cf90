import { RE2JS, RE2JSException } from "re2js";

/** Whether a `line`'s pattern matches a text. A bad pattern, which only a raw `mosa:line` can have, matches nothing. */
export function matchesLine(pattern: string, text: string): boolean {
  try {
    return RE2JS.compile(pattern)
      .matcher(text.replace(/\r?\n$/, ""))
      .find();
  } catch (error) {
    if (error instanceof RE2JSException) return false;
    throw error;
  }
}
