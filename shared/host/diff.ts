import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { isSecretText } from "../protocol/content.ts";
import type { Step } from "../protocol/plan.ts";
import type { ContentChange } from "../stdlib/descriptors/builtin.ts";
import { BUILTINS } from "../stdlib/registry.ts";
import { causeOf } from "./files/errors.ts";
import { readFile } from "./files/read-file.ts";
import type { Redactor } from "./secrets/redactor.ts";

const MAX_FILE_BYTES = 4 * 1024 * 1024;
const MAX_CHANGED_LINES = 2000;
const MAX_DIFF_CHARACTERS = 64 * 1024;

const PLAIN_WRITE = /^cat > (\/[^\s"'$;&|<>*?`\\]+)$/;

/**
 * What a step would do to a file's content, if it is one that writes a file. A file that is to hold a secret
 * is not shown at all: it may hold an older secret now, which nobody could redact.
 */
export async function diffOfStep(
  step: Step,
  stdin: Uint8Array | undefined,
  redactor: Redactor,
): Promise<string | undefined> {
  if (step.sensitive || isSecretText(step.stdin)) return undefined;
  try {
    const change = await contentChange(step, stdin);
    return change && unifiedDiff(change, redactor);
  } catch (error) {
    return `No diff: ${redactor.text(causeOf(error))}\n`;
  }
}

async function contentChange(
  { command }: Step,
  stdin: Uint8Array | undefined,
): Promise<ContentChange | undefined> {
  if (typeof command === "string") {
    const path = PLAIN_WRITE.exec(command)?.[1];
    if (path === undefined || stdin === undefined) return undefined;
    return { path, before: readFile(path, { maxBytes: MAX_FILE_BYTES }), after: stdin };
  }
  const [name = "", ...words] = command;
  const builtin = BUILTINS.get(name);
  if (builtin?.loadDiff === undefined) return undefined;
  return (await builtin.loadDiff())(builtin.parse(words), stdin, MAX_FILE_BYTES);
}

function unifiedDiff({ path, before, after }: ContentChange, redactor: Redactor): string | undefined {
  const [old, next] = [Buffer.from(before ?? []), Buffer.from(after ?? [])];
  if (old.equals(next)) return undefined;
  const sizes = `${old.length} bytes → ${next.length} bytes`;
  if (isBinary(old) || isBinary(next)) return `Binary content differs: ${sizes}\n`;
  const limits = { context: 3, maxEditLength: MAX_CHANGED_LINES };
  const small = Math.max(old.length, next.length) <= MAX_FILE_BYTES;
  const patch =
    small &&
    structuredPatch("", "", redactor.text(old.toString()), redactor.text(next.toString()), "", "", limits);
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
