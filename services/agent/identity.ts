import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { nodeCredential, nodeOfCredential } from "../../shared/protocol/agent-protocol.ts";
import { messageOf, UserError } from "../../shared/protocol/errors.ts";
import { newSecret } from "../../shared/protocol/ids.ts";

/** The node's credential. It is made and saved before the server hears of it, so no crash can lose it. */
export function loadCredential(stateDirectory: string, name: string): string {
  const path = join(stateDirectory, "credential");
  let credential: string;
  try {
    if (!existsSync(path)) {
      mkdirSync(stateDirectory, { recursive: true, mode: 0o700 });
      writeFileSync(`${path}.new`, `${nodeCredential(name, newSecret())}\n`, { mode: 0o600, flush: true });
      renameSync(`${path}.new`, path);
    }
    credential = readFileSync(path, "utf8").trim();
  } catch (error) {
    throw new UserError(`Cannot use the state directory ${stateDirectory}: ${messageOf(error)}`);
  }
  const owner = nodeOfCredential(credential);
  if (owner !== name) {
    throw new UserError(
      `${path} is the credential of '${owner}', not of '${name}'. Remove it to enrol anew.`,
    );
  }
  return credential;
}
