import { isSecretText } from "../protocol/content.ts";
import type { Step } from "../protocol/plan.ts";
import { MAX_DIFFED_BYTES, unifiedDiff } from "../protocol/unified-diff.ts";
import type { ContentChange } from "../stdlib/descriptors/builtin.ts";
import { BUILTINS } from "../stdlib/registry.ts";
import { causeOf } from "./files/errors.ts";
import { readFile } from "./files/read-file.ts";
import type { Redactor } from "./secrets/redactor.ts";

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
    return change && unifiedDiff(change, (text) => redactor.text(text));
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
    return { path, before: readFile(path, { maxBytes: MAX_DIFFED_BYTES }), after: stdin };
  }
  const [name = "", ...words] = command;
  const builtin = BUILTINS.get(name);
  if (builtin?.loadDiff === undefined) return undefined;
  return (await builtin.loadDiff())(builtin.parse(words), stdin, MAX_DIFFED_BYTES);
}
