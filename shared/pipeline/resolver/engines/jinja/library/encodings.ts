import { createHash } from "node:crypto";
import { listed } from "../../../../diagnostics/wording.ts";
import { quotedText } from "../../../values/escaping.ts";
import { utf8Text } from "../../../values/text.ts";
import { Secret } from "../../../values/value.ts";
import { JinjaError } from "../error.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import { joined, replaced, str } from "../python/text.ts";
import { asDict, asString, isTrue, type PyValue, Undefined, unsuitable } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import { onText } from "./text.ts";

const HASHES = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];
const ANSIBLE_UUID_NAMESPACE = "361e6d51-faec-444a-9079-341386da8e2e";
const ENTITIES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&#34;",
  "'": "&#39;",
};

const escape = onText("", htmlEscaped);

export const ENCODING_FILTERS: PyFunctions = {
  quote: takes("value", (work, value) => {
    if (value instanceof Secret) return quotedText(value, "shell", work);
    const word = str(value ?? "", work);
    return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${replaced(word, /'/g, () => `'"'"'`, work)}'`;
  }),
  escape,
  e: escape,
  forceescape: escape,
  xmlattr: takes("value autospace?", (work, value, startsWithSpace = true) => {
    const entries = asDict(value)
      .entries(work)
      .filter(([, item]) => item !== null && !(item instanceof Undefined));
    const html = (part: PyValue): string => htmlEscaped(work, str(part, work));
    const text = joined(
      entries.map(([key, item]) => `${html(key)}="${html(item)}"`),
      " ",
      work,
    );
    return text !== "" && isTrue(startsWithSpace) ? ` ${text}` : text;
  }),

  b64encode: onText("encoding?", (_, text, encoding = "utf-8") =>
    Buffer.from(text, encodingNamed(encoding)).toString("base64"),
  ),
  b64decode: onText("encoding?", (_, text, encoding = "utf-8") => {
    const digits = text.replace(/[^a-z\d+/=]/gi, "");
    if (digits.length % 4 !== 0) throw new JinjaError("this is not Base64");
    const bytes = Buffer.from(digits, "base64");
    const decoded = encodingNamed(encoding) === "utf8" ? utf8Text(bytes) : bytes.toString("utf16le");
    if (decoded === undefined) throw new JinjaError("the decoded bytes are not text in UTF-8");
    return decoded;
  }),
  hash: onText("hashtype?", (work, text, type = "sha1") => digest(work, text, type)),
  md5: onText("", (work, text) => digest(work, text, "md5")),
  sha1: onText("", (work, text) => digest(work, text, "sha1")),
  checksum: onText("", (work, text) => digest(work, text, "sha1")),
  to_uuid: onText("namespace?", uuidOf),
};

function htmlEscaped(work: JinjaWork, text: string): string {
  return replaced(text, /[&<>"']/g, (sign) => ENTITIES[sign] ?? sign, work);
}

function encodingNamed(name: PyValue): "utf8" | "utf16le" {
  const plain = typeof name === "string" ? name.toLowerCase().replace(/[-_]/g, "") : name;
  if (plain !== "utf8" && plain !== "utf16le") throw unsuitable("the encoding 'utf-8' or 'utf-16-le'", name);
  return plain;
}

function digest(work: JinjaWork, text: string, type: PyValue): string {
  if (typeof type !== "string" || !HASHES.includes(type)) throw unsuitable(listed(HASHES, "or"), type);
  work.members(8);
  return createHash(type).update(text).digest("hex");
}

/** A UUID of version 5. */
function uuidOf(work: JinjaWork, text: string, namespace: PyValue = ANSIBLE_UUID_NAMESPACE): string {
  const digits = asString(namespace, work).replaceAll("-", "");
  if (!/^[\da-f]{32}$/i.test(digits)) throw unsuitable("a UUID as the namespace", namespace);
  work.members(8);
  const bytes = createHash("sha1").update(digits, "hex").update(text).digest();
  bytes[6] = (bytes.readUInt8(6) & 0x0f) | 0x50;
  bytes[8] = (bytes.readUInt8(8) & 0x3f) | 0x80;
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
