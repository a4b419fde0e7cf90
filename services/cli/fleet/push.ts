import type { OpenPolicy } from "../../../shared/host/open-policy.ts";
import type { PushBody, Pushed } from "../../../shared/protocol/api/revisions.ts";
import { encodeFiles } from "../../../shared/protocol/policy/policy-files.ts";
import { counted } from "../../../shared/protocol/wording.ts";
import { readPolicyDirectory } from "../local/read-policy.ts";
import type { Checkout } from "../revisions/checkout.ts";
import { GitError } from "../revisions/git.ts";
import { readPolicyCheckout } from "../revisions/module-checkouts.ts";
import { plainLine, printWarning } from "../support/output.ts";
import { type Client, isUnknownKey } from "./client.ts";

const MAX_NAMED_FILES = 5;

/** Stores a directory as a revision, with the commit that it is a checkout of. */
export async function pushPolicy(client: Client, directory: string, environment?: string): Promise<Pushed> {
  const policy = await readPolicyDirectory(directory);
  for (const { name, local } of policy.modules) {
    if (local?.isChanged)
      printWarning(
        `The module ${name} is pushed as it is now, which is not what mosa.lock pins. 'mosa module update ${name}' pins that.`,
      );
  }
  const checkout = checkoutOf(policy);
  warnOfFiles(checkout?.untracked ?? [], "does not track");
  warnOfFiles(checkout?.ignored ?? [], "ignores");
  const body: PushBody = { environment, files: encodeFiles(policy.files) };
  try {
    return await client.post<Pushed>("/v1/revisions", { ...body, commit: checkout?.commit });
  } catch (error) {
    if (!isUnknownKey(error, "commit")) throw error;
    printWarning("No commit is recorded, since the server is of an earlier release.");
    return client.post<Pushed>("/v1/revisions", body);
  }
}

function checkoutOf(policy: OpenPolicy): Checkout | undefined {
  try {
    return readPolicyCheckout(policy);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    printWarning(`No commit is recorded: ${error.message}`);
    return undefined;
  }
}

function warnOfFiles(paths: readonly string[], relation: string): void {
  if (paths.length === 0) return;
  const names = paths.slice(0, MAX_NAMED_FILES).map(plainLine).join(", ");
  const rest = paths.length > MAX_NAMED_FILES ? ` and ${paths.length - MAX_NAMED_FILES} more` : "";
  printWarning(
    `The push takes along ${counted(paths.length, "file")} that git ${relation}: ${names}${rest}.`,
  );
}
