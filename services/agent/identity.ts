import { join } from "node:path";
import { nodeCredential, nodeOfCredential } from "../../shared/protocol/agent-protocol.ts";
import { UserError } from "../../shared/protocol/errors.ts";
import type { Hash } from "../../shared/protocol/hash.ts";
import { newSecret } from "../../shared/protocol/ids.ts";
import { fingerprintIn } from "../../shared/protocol/token-text.ts";
import { ensurePrivateFile, readPrivateFile, writePrivateFile } from "../../shared/support/private-file.ts";

/** The node's credential. It is made and saved before it is sent to the server, so no crash can lose it. */
export function loadCredential(stateDirectory: string, name: string): string {
  const path = join(stateDirectory, "credential");
  const credential = ensurePrivateFile(path, () => `${nodeCredential(name, newSecret())}\n`).trim();
  const owner = nodeOfCredential(credential);
  if (owner === name) return credential;
  const fault = owner === undefined ? "is damaged" : `is the credential of '${owner}', not of '${name}'`;
  throw new UserError(`${path} ${fault}. Remove it to enrol again.`);
}

/** The fingerprint of the authority that the agent trusts. It comes from the join token, and is saved to outlast it. */
export function loadFingerprint(stateDirectory: string, readJoinToken?: () => string): Hash | undefined {
  const path = join(stateDirectory, "fingerprint");
  const fromToken = fingerprintOfJoinToken(readJoinToken);
  if (fromToken !== undefined) writePrivateFile(path, `${fromToken}\n`);
  return fromToken ?? readPrivateFile(path)?.trim();
}

function fingerprintOfJoinToken(readJoinToken?: () => string): Hash | undefined {
  try {
    return readJoinToken && fingerprintIn(readJoinToken());
  } catch {
    // An enrolled agent needs no join token.
    return undefined;
  }
}
