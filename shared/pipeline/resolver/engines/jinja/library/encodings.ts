import { createHash } from "node:crypto";
import { listed } from "../../../../diagnostics/wording.ts";
import { utf8Text } from "../../../values/text.ts";
import { JinjaError } from "../error.ts";
import { dumpJson, loadJson, type PyJsonStyle, unicodeEscape } from "../python/json.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import { joined, repeated, replaced, str } from "../python/text.ts";
import {
  asCount,
  asDict,
  asString,
  Dict,
  isTrue,
  itemsOf,
  pairsOf,
  type PyFunction,
  type PyValue,
  sequenceIn,
  Undefined,
  unsuitable,
} from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import { loadYaml } from "../python/yaml-reader.ts";
import { dumpYaml } from "../python/yaml-writer.ts";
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
  to_json: jsonFilter(null, false),
  to_nice_json: jsonFilter(4n, true),
  tojson: takes("value indent?", (work, value, indent = null) =>
    replaced(dumpJson(value, jsonStyle(work, indent, true), work), /[<>&']/g, unicodeEscape, work),
  ),
  from_json: takes("text", (work, text) => loadJson(asString(text, work), work)),
  to_yaml: yamlFilter(2n, null),
  to_nice_yaml: yamlFilter(4n, false),
  from_yaml: takes("text", (work, text) => (typeof text === "string" ? loadYaml(text, work) : text)),

  quote: takes("value", (work, value) => {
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
  urlencode: takes("value", urlEncoded),
  urldecode: onText("", (work, text) =>
    replaced(
      text.replaceAll("+", " "),
      /(?:%[\da-f]{2})+/gi,
      (bytes) => Buffer.from(bytes.replaceAll("%", ""), "hex").toString(),
      work,
    ),
  ),
  urlsplit: onText("query?", urlPart),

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

function jsonFilter(defaultIndent: PyValue, sortsByDefault: boolean): PyFunction {
  return takes(
    "value indent? sort_keys? separators? ensure_ascii?",
    (work, value, indent = defaultIndent, sortsKeys = sortsByDefault, separators = null, isAscii = true) => {
      const style = jsonStyle(work, indent, isTrue(sortsKeys));
      const [itemSeparator = style.itemSeparator, keySeparator = style.keySeparator] = itemsOf(
        separators ?? [],
        work,
      ).map((each) => asString(each, work));
      return dumpJson(value, { ...style, itemSeparator, keySeparator, isAscii: isTrue(isAscii) }, work);
    },
  );
}

function jsonStyle(work: JinjaWork, indent: PyValue, sortsKeys: boolean): PyJsonStyle {
  return {
    indent:
      indent === null
        ? undefined
        : typeof indent === "string"
          ? indent
          : repeated(" ", asCount(indent), work),
    itemSeparator: indent === null ? ", " : ",",
    keySeparator: ": ",
    sortsKeys,
    isAscii: true,
  };
}

function yamlFilter(defaultIndent: PyValue, flowsByDefault: PyValue): PyFunction {
  return takes(
    "value indent? width? default_flow_style? sort_keys? explicit_start? explicit_end?",
    (
      work,
      value,
      indent = defaultIndent,
      width = null,
      isFlow = flowsByDefault,
      sortsKeys = true,
      start = false,
      end = false,
    ) => {
      const style = {
        indent: asCount(indent ?? 0n),
        width: asCount(width ?? 0n),
        isFlow: isFlow === null ? null : isTrue(isFlow),
        sortsKeys: isTrue(sortsKeys),
        marksStart: isTrue(start),
        marksEnd: isTrue(end),
      };
      return dumpYaml(value, style, work);
    },
  );
}

function htmlEscaped(work: JinjaWork, text: string): string {
  return replaced(text, /[&<>"']/g, (sign) => ENTITIES[sign] ?? sign, work);
}

function urlEncoded(work: JinjaWork, value: PyValue): string {
  const bytesOf = (character: string): string =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&");
  const pairs = value instanceof Dict ? pairsOf(value, work) : sequenceIn(value);
  if (pairs === undefined) return replaced(str(value, work), /[^\w.~/-]/gu, bytesOf, work);
  const field = (part: PyValue): string =>
    replaced(str(part, work), /[^\w.~-]/gu, (sign) => (sign === " " ? "+" : bytesOf(sign)), work);
  return joined(
    pairs.map((pair) => joined(itemsOf(pair, work).map(field), "=", work)),
    "&",
    work,
  );
}

function urlPart(work: JinjaWork, url: string, name: PyValue = ""): PyValue {
  const [, scheme = "", netloc = "", path = "", query = "", fragment = ""] =
    /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is.exec(url) ?? [];
  const at = netloc.lastIndexOf("@");
  const [, username = null, password = null] =
    (at < 0 ? null : /^([^:]*)(?::(.*))?$/s.exec(netloc.slice(0, at))) ?? [];
  const [, bracketed, host = bracketed, port] =
    /^(?:\[([^\]]*)\]|([^:]*))(?::(\d{1,5}))?/.exec(netloc.slice(at + 1)) ?? [];
  const hostname = host?.toLowerCase() || null;
  const parts = {
    fragment,
    hostname,
    netloc,
    password,
    path,
    port: port === undefined ? null : BigInt(port),
    query,
    scheme: scheme.toLowerCase(),
    username,
  };
  const dict = new Dict(Object.entries(parts));
  work.members(dict.size * 2);
  if (name !== "" && !dict.has(name)) throw unsuitable(listed(Object.keys(parts), "or"), name);
  return name === "" ? dict : (dict.get(name) ?? null);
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
