import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { LIMITS } from "./limits.ts";

const MAX_CHANGED_LINES = 2000;
const MAX_DIFF_CHARACTERS = 64 * 1024;

interface Versions {
  readonly path: string;
  readonly before: Uint8Array | undefined;
  readonly after: Uint8Array | undefined;
}

/** Undefined if nothing differs, and one line if the difference cannot be shown. Nodes and previews both use it. */
export function unifiedDiff(
  { path, before, after }: Versions,
  redact = (text: string): string => text,
): string | undefined {
  const [old, next] = [Buffer.from(before ?? []), Buffer.from(after ?? [])];
  if (old.equals(next)) return undefined;
  const sizes = `${old.length} bytes → ${next.length} bytes`;
  if (isBinary(old) || isBinary(next)) return `Binary content differs: ${sizes}\n`;
  const limits = { context: 3, maxEditLength: MAX_CHANGED_LINES };
  const small = Math.max(old.length, next.length) <= LIMITS.diffedBytes;
  const patch =
    small && structuredPatch("", "", redact(old.toString()), redact(next.toString()), "", "", limits);
  if (!patch) return `Too many differences to show: ${sizes}\n`;
  const hunks = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    ...lines,
  ]);
  const text = `--- ${before === undefined ? "/dev/null" : path}\n+++ ${path}\n${hunks.join("\n")}\n`;
  return text.length <= MAX_DIFF_CHARACTERS
    ? text
    : `${text.slice(0, MAX_DIFF_CHARACTERS)}\n[… the rest is left out: ${sizes} …]\n`;
}

function range(start: number, length: number): string {
  return `${length === 0 ? start - 1 : start},${length}`;
}

function isBinary(content: Buffer): boolean {
  return content.includes(0) || !isUtf8(content);
}
