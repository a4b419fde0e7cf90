import { readFileSync } from "node:fs";
import { codeOf, messageOf, UserError } from "../../../shared/protocol/errors.ts";
import { fingerprintIn } from "../../../shared/protocol/token-text.ts";

export function readTokenFile(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new UserError(`Cannot read a token from ${path}: ${cause}.`);
  }
  // PowerShell redirects into UTF-16.
  return checkedToken(bytes.toString(bytes[0] === 0xff ? "utf16le" : "utf8"), path);
}

export function checkedToken(text: string, source: string): string {
  const token = text.trim();
  if (!/^[!-~]+$/.test(token))
    throw new UserError(`${source} does not hold a token: one word of plain characters.`);
  if (/^mosa_[0-9a-z]+_/.test(token) && fingerprintIn(token) === undefined)
    throw new UserError(`The token in ${source} is cut short or damaged: it should end in 64 hex digits.`);
  return token;
}
