import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe } from "vitest";

/** The first of these programs that is on PATH. */
export function findProgram(...names: string[]) {
  const directories = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => directories.map((directory) => join(directory, name))).find(existsSync);
}

/** A suite that needs a program. Without it, it is skipped, except in CI, where it fails. */
export function describeWith(name: string, path: string | undefined, title: string, suite: () => void) {
  if (path !== undefined || process.env.CI === "true") describe(title, suite);
  else describe.skip(`${title} (skipped: there is no ${name})`, suite);
}
