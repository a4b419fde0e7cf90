import { isUtf8 } from "node:buffer";
import { type Content, isBlobReference, isSecretText, type Text } from "../protocol/content.ts";
import { describeEscapes, parsePlaceholder } from "../protocol/escapes.ts";
import type { Hash } from "../protocol/hash.ts";
import { ownValue } from "../protocol/json.ts";

/** The version of each secret that a revision pins. */
export type SecretVersions = Readonly<Record<string, number>>;

/** What it takes to read the content of a plan's steps. */
export interface ContentSource {
  readonly blobs: ReadonlyMap<Hash, Uint8Array>;
  readonly versions: SecretVersions;
}

/** A secret appears as its name and version. */
export function shownText(text: Text, versions: SecretVersions): string {
  if (!isSecretText(text)) return text;
  const placeholder = (name: string): string => {
    const { secret, escapes } = parsePlaceholder(name);
    const how = escapes.length > 0 ? `, ${describeEscapes(escapes)}` : "";
    return `<secret ${secret}, version ${ownValue(versions, secret) ?? "?"}${how}>`;
  };
  return text.$secret.map((part) => (typeof part === "string" ? part : placeholder(part.name))).join("");
}

export function shownBytes(content: Content | Uint8Array, { blobs, versions }: ContentSource): Buffer {
  const found = isBlobReference(content) ? (blobs.get(content.$blob) ?? "") : content;
  return found instanceof Uint8Array
    ? Buffer.from(found.buffer, found.byteOffset, found.length)
    : Buffer.from(shownText(found, versions));
}

/** Binary content, and any of over `maxBytes`, is only named. */
export function shownContent(content: Content, source: ContentSource, maxBytes: number): string {
  if (!isBlobReference(content)) return shownText(content, source.versions);
  const bytes = shownBytes(content, source);
  const isText = bytes.length <= maxBytes && isUtf8(bytes) && !bytes.includes(0);
  return isText ? bytes.toString() : `(${bytes.length} bytes, sha256:${content.$blob})`;
}
