import { isBlobReference, isSecretText, type Secrets } from "../protocol/content.ts";
import type { StageChannel } from "../protocol/host.ts";
import { LIMITS } from "../protocol/limits.ts";
import { NO_DIFF } from "../protocol/node-diffs.ts";
import type { Removal } from "../protocol/ledger.ts";
import { isRestore, type Step } from "../protocol/plan.ts";
import { editedPath } from "../protocol/step-files.ts";
import { unifiedDiff } from "../protocol/unified-diff.ts";
import type { ContentChange } from "../stdlib/descriptors/builtin.ts";
import { BUILTINS } from "../stdlib/registry.ts";
import { causeOf } from "./files/errors.ts";
import { readFile } from "./files/read-file.ts";
import type { Ledger } from "./ledger/ledger.ts";
import { REDACTED, type Redactor } from "./secrets/redactor.ts";
import type { SensitiveContent } from "./sensitive/sensitive-content.ts";

const WITHHELD = `${NO_DIFF} the file may hold a secret or sensitive content\n`;

interface DiffContext {
  readonly sensitive: SensitiveContent;
  readonly redactor: Redactor;
  readonly ledger: Ledger;
}

/** The diffs of steps that are only planned. Each is against the file as it is now. */
export async function diffsOfSteps(
  steps: readonly Step[],
  secrets: Secrets,
  { sensitive, ledger }: Omit<DiffContext, "redactor">,
  fetchBlob: StageChannel["fetchBlob"],
): Promise<(string | undefined)[]> {
  sensitive.noteSteps(steps);
  const redactor = sensitive.redactor(secrets);
  const diffs: (string | undefined)[] = [];
  for (const step of steps) {
    const { stdin } = step;
    const text = typeof stdin === "string" ? Buffer.from(stdin) : undefined;
    const content = isBlobReference(stdin) ? await fetchBlob(stdin.$blob) : text;
    diffs.push(await diffOfStep(step, content, { sensitive, redactor, ledger }));
  }
  return diffs;
}

/** What a step would do to a file's content, if it is one that writes a file, and as far as that may be shown. */
export async function diffOfStep(
  step: Step,
  stdin: Uint8Array | undefined,
  { sensitive, redactor, ledger }: DiffContext,
): Promise<string | undefined> {
  if (step.sensitive || isSecretText(step.stdin)) return undefined;
  try {
    const change = await (isRestore(step)
      ? restoredContent(step.removal, ledger)
      : contentChange(step, stdin));
    if (change === undefined) return undefined;
    const { path, before, after } = change;
    const redact = (text: string): string => redactor.text(text);
    // Both sides come from the node. No diff showed the content of a file that was deleted, which may be a key.
    if (step.removal && (before === undefined || !sensitive.mayShow(path))) return WITHHELD;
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
    return `${NO_DIFF} ${redactor.text(causeOf(error))}\n`;
  }
}

async function restoredContent(removal: Removal, ledger: Ledger): Promise<ContentChange | undefined> {
  return (await import("./ledger/restore.ts")).diffOfRemoval(removal, ledger, LIMITS.diffedBytes);
}

async function contentChange(
  { command }: Step,
  stdin: Uint8Array | undefined,
): Promise<ContentChange | undefined> {
  if (typeof command === "string") {
    const path = editedPath({ command });
    if (path === undefined || stdin === undefined) return undefined;
    return { path, before: readFile(path, { maxBytes: LIMITS.diffedBytes }), after: stdin };
  }
  const [name = "", ...words] = command;
  const builtin = BUILTINS.get(name);
  if (builtin?.loadDiff === undefined) return undefined;
  return (await builtin.loadDiff())(builtin.parse(words), stdin, LIMITS.diffedBytes);
}
