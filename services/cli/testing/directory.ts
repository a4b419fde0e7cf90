import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { explained } from "../../../shared/host/files/errors.ts";

export const TESTS_DIRECTORY = "tests";
export const TEST_FILE = /\.test\.(?:ya?ml|json)$/;

/** The files below a policy's tests, by their paths from its root. They are read even if the policy ignores them. */
export function testPaths(directory: string): string[] {
  const root = join(directory, TESTS_DIRECTORY);
  if (!existsSync(root) || !statSync(root).isDirectory()) return [];
  return readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((path) => !/(?:^|\/)\./.test(path))
    .map((path) => `${TESTS_DIRECTORY}/${path}`)
    .toSorted();
}

export function readTestPath(directory: string, path: string): Buffer {
  try {
    return readFileSync(join(directory, path));
  } catch (error) {
    throw explained(error, `read ${path}`);
  }
}
