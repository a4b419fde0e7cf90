import { homedir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../../shared/protocol/errors.ts";
import type { Endpoint } from "../../../shared/support/http-client.ts";
import { readPrivateFile, writePrivateFile } from "../../../shared/support/private-file.ts";

export function loginFile(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "mosa", "login.json");
}

export function saveLogin({ url, token, fingerprint }: Endpoint): void {
  writePrivateFile(loginFile(), `${JSON.stringify({ url, token, fingerprint }, null, 2)}\n`);
}

export function savedLogin(): Endpoint | undefined {
  const text = readPrivateFile(loginFile());
  if (text === undefined) return undefined;
  try {
    const { url, token, fingerprint } = JSON.parse(text.trim()) as Record<string, unknown>;
    const isPinWellFormed = fingerprint === undefined || typeof fingerprint === "string";
    if (typeof url === "string" && typeof token === "string" && isPinWellFormed)
      return { url, token, fingerprint };
  } catch {
    // Refused below, as is JSON of another shape.
  }
  throw new UserError(`${loginFile()} is damaged. Run 'mosa login' again.`);
}
