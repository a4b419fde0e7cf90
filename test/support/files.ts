import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export type FileTree = Record<string, string | Uint8Array>;

export function writeTree(directory: string, files: FileTree): string {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  return directory;
}

/** A directory with these files, removed when the test ends. */
export function scratch(files: FileTree = {}): string {
  const directory = mkdtempSync(join(tmpdir(), "mosa-test-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return writeTree(directory, files);
}
