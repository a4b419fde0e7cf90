import { messageOf } from "../errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../json.ts";
import { NodeDocumentError, RUNTIME_KEYS } from "./node-document.ts";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * Reads a node's JSON. Ohai reports integers such as 2^64 - 1, which a double cannot hold: among runtime data they
 * keep their digits as strings. In `normal` they stay numbers, to be refused by their key.
 */
export function parseNodeJson(bytes: Uint8Array): Json {
  const text = decode(bytes);
  const document = parse(text);
  if (!isJsonObject(document) || !/\d{16}|\d[eE]\+?\d\d/.test(text)) return document;
  const exact = parse(text.replace(STRING_OR_NUMBER, quoteIfLarge)) as JsonObject;
  const levels = RUNTIME_KEYS.filter((key) => isJsonObject(exact[key]));
  return { ...document, ...Object.fromEntries(levels.map((key) => [key, exact[key] as Json])) };
}

function quoteIfLarge(token: string): string {
  return !token.startsWith('"') && Math.abs(Number(token)) > Number.MAX_SAFE_INTEGER ? `"${token}"` : token;
}

/** UTF-8, or the UTF-16 that PowerShell writes for `knife … > FILE`. A byte-order mark is dropped. */
function decode(bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new NodeDocumentError("invalid JSON", "save it as UTF-8.");
  }
}

function parse(text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch (error) {
    const lineAt = (_: string, offset: string): string =>
      `on line ${text.slice(0, Number(offset)).split("\n").length}`;
    throw new NodeDocumentError(
      "invalid JSON",
      `${messageOf(error).replace(/(?:in JSON )?at position (\d+).*/, lineAt)}.`,
    );
  }
}
