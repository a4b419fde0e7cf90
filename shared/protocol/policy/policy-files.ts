import type { PushBody } from "../api/revisions.ts";
import { UserError } from "../errors.ts";
import { exceededPolicyLimit } from "./policy-limits.ts";
import type { Files } from "./policy.ts";

export function decodeFiles(pushed: PushBody["files"]): Files {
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
  const exceeded = exceededPolicyLimit(files);
  if (exceeded !== undefined) throw new UserError(exceeded);
  return files;
}

export function encodeFiles(files: Files): PushBody["files"] {
  return [...files].map(([path, content]) => ({ path, base64: Buffer.from(content).toString("base64") }));
}
