import { isSecretText } from "../protocol/content.ts";
import type { Step } from "../protocol/plan.ts";
import { editedPath } from "../protocol/step-files.ts";
import { MAX_DIFFED_BYTES, unifiedDiff } from "../protocol/unified-diff.ts";
import type { ContentChange } from "../stdlib/descriptors/builtin.ts";
import { BUILTINS } from "../stdlib/registry.ts";
import { causeOf } from "./files/errors.ts";
import { readFile } from "./files/read-file.ts";
import { REDACTED, type Redactor } from "./secrets/redactor.ts";
import type { SensitiveContent } from "./sensitive/sensitive-content.ts";

const WITHHELD = "No diff: the file may hold a secret or sensitive content\n";

/** What a step would do to a file's content, if it is one that writes a file, and as far as that may be shown. */
export async function diffOfStep(
  step: Step,
  stdin: Uint8Array | undefined,
  { sensitive, redactor }: { readonly sensitive: SensitiveContent; readonly redactor: Redactor },
): Promise<string | undefined> {
  if (step.sensitive || isSecretText(step.stdin)) return undefined;
  try {
    const change = await contentChange(step, stdin);
    if (change === undefined) return undefined;
    const { path, before, after } = change;
    const redact = (text: string): string => redactor.text(text);
    if (before === undefined || sensitive.mayShow(path)) return unifiedDiff(change, redact);
    if (Buffer.from(before).equals(after ?? new Uint8Array())) return undefined;
    // An edit keeps some of the old content, while a whole new one comes from the policy.
    const diff =
      after === stdin
        ? unifiedDiff({ path, before: Buffer.from(`${REDACTED}\n`), after }, redact)
        : undefined;
    // A summary would give the size of the placeholder.
    return diff?.startsWith("--- ") ? diff : WITHHELD;
  } catch (error) {
    return `No diff: ${redactor.text(causeOf(error))}\n`;
  }
}

async function contentChange(
  { command }: Step,
  stdin: Uint8Array | undefined,
): Promise<ContentChange | undefined> {
  if (typeof command === "string") {
    const path = editedPath({ command });
    if (path === undefined || stdin === undefined) return undefined;
    return { path, before: readFile(path, { maxBytes: MAX_DIFFED_BYTES }), after: stdin };
  }
  const [name = "", ...words] = command;
  const builtin = BUILTINS.get(name);
  if (builtin?.loadDiff === undefined) return undefined;
  return (await builtin.loadDiff())(builtin.parse(words), stdin, MAX_DIFFED_BYTES);
}
