import type { PushBody } from "../../../shared/protocol/api/revisions.ts";
import { UserError } from "../../../shared/protocol/errors.ts";
import { passedPolicyLimit } from "../../../shared/protocol/policy-limits.ts";
import type { Files } from "../../../shared/protocol/policy.ts";

export function decodePolicyFiles(pushed: PushBody["files"]): Files {
  const files = new Map<string, Uint8Array>();
  for (const { path, base64 } of pushed) {
    if (path.split("/").some((segment) => ["", ".", ".."].includes(segment))) {
      throw new UserError(`'${path}' is no plain path inside the policy.`);
    }
    if (files.has(path)) throw new UserError(`The policy lists '${path}' twice.`);
    const content = Buffer.from(base64, "base64");
    if (content.toString("base64") !== base64) throw new UserError(`The content of '${path}' is not base64.`);
    files.set(path, content);
  }
  const passedLimit = passedPolicyLimit(files);
  if (passedLimit !== undefined) throw new UserError(passedLimit);
  return files;
}
