import { readFileSync } from "node:fs";
import { dirname } from "node:path";

/** Shell that waits for a file. It also ends when the file's directory goes, so no step outlives its test. */
export function awaiting(path: string) {
  return `while [ -d ${dirname(path)} ] && [ ! -e ${path} ]; do sleep 0.02; done`;
}

export function linesOf(path: string) {
  return readFileSync(path, "utf8").split("\n").filter(Boolean);
}

export function statesOf(run: { steps: { name: string; state: string }[] }) {
  return Object.fromEntries(run.steps.map(({ name, state }) => [name, state]));
}
