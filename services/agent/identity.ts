import { join } from "node:path";
import { nodeCredential, nodeOfCredential } from "../../shared/protocol/agent-protocol.ts";
import { UserError } from "../../shared/protocol/errors.ts";
import type { Hash } from "../../shared/protocol/hash.ts";
import { newSecret } from "../../shared/protocol/ids.ts";
import { fingerprintIn } from "../../shared/protocol/token-text.ts";
import { ensurePrivateFile, readPrivateFile, writePrivateFile } from "../../shared/service/private-file.ts";

/** The node's credential. It is made and saved before the server hears of it, so no crash can lose it. */
export function loadCredential(stateDirectory: string, name: string): string {
  const path = join(stateDirectory, "credential");
  const credential = ensurePrivateFile(path, () => `${nodeCredential(name, newSecret())}\n`).trim();
  const owner = nodeOfCredential(credential);
  if (owner === name) return credential;
  const fault = owner === undefined ? "is damaged" : `is the credential of '${owner}', not of '${name}'`;
  throw new UserError(`${path} ${fault}. Remove it to enrol anew.`);
}

/** The authority that the agent trusts: its join token's, which is remembered for when that file is gone. */
export function loadFingerprint(stateDirectory: string, readJoinToken?: () => string): Hash | undefined {
  const path = join(stateDirectory, "fingerprint");
  const carried = carriedFingerprint(readJoinToken);
  if (carried !== undefined) writePrivateFile(path, `${carried}\n`);
  return carried ?? readPrivateFile(path)?.trim();
}

function carriedFingerprint(readJoinToken?: () => string): Hash | undefined {
  try {
    return readJoinToken && fingerprintIn(readJoinToken());
  } catch {
    // An enrolled agent needs no join token.
    return undefined;
  }
}
