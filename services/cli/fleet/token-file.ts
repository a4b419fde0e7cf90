import { readFileSync } from "node:fs";
import { codeOf, messageOf, UserError } from "../../../shared/protocol/errors.ts";

export function readTokenFile(path: string): string {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new UserError(`Cannot read a token from ${path}: ${cause}.`);
  }
  return checkedToken(text, path);
}

export function checkedToken(text: string, source: string): string {
  const token = text.trim();
  if (!/^[!-~]+$/.test(token))
    throw new UserError(`${source} does not hold a token: one word of plain characters.`);
  return token;
}
