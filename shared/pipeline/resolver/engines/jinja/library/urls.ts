import { listed } from "../../../../diagnostics/wording.ts";
import { type PyFunctions, takes } from "../python/signature.ts";
import { joined, replaced, str } from "../python/text.ts";
import { Dict, itemsOf, pairsOf, type PyValue, sequenceIn, unsuitable } from "../python/values.ts";
import type { JinjaWork } from "../python/work.ts";
import { onText } from "./text.ts";

export const URL_FILTERS: PyFunctions = {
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
};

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
